// The file of results that `lit -o` writes.
#include "reports/forms/forms.hpp"
#include "reports/limits.hpp"

#include "culprit/core/error.hpp"

#include <boost/json/basic_parser_impl.hpp>

namespace culprit::reports {
namespace {

namespace json = boost::json;
using Text = json::string_view;
using Status = json::error_code;

/// Takes `{"tests": [{"code": ..., "name": ..., "output": ...}]}` from the parser, a test at a
/// time.
class Results {
public:
  static constexpr size_t max_array_size = -1;
  static constexpr size_t max_object_size = -1;
  static constexpr size_t max_string_size = -1;
  static constexpr size_t max_key_size = -1;

  Reading *reading = nullptr;
  bool recognised = false;

  void end_test(bool complete) {
    std::optional<Kind> kind = kind_of_code(code_);
    if (std::optional<ReportedFailure> test = test_named(name_); test && kind) {
      test->failure.kind = *kind;
      read_test_output(std::move(*test), in_output() ? text_ : output_, complete, *reading);
    }
    code_ = name_ = output_ = "";
  }

  bool on_object_begin(Status & /*error*/) {
    ++depth_;
    return true;
  }
  bool on_object_end(size_t /*size*/, Status & /*error*/) {
    key_.clear();
    if (depth_-- == test_depth)
      end_test(true);
    return true;
  }
  bool on_key_part(Text part, size_t /*size*/, Status & /*error*/) {
    text_.append(part.data(), part.size());
    return true;
  }
  bool on_key(Text part, size_t size, Status &error) {
    on_key_part(part, size, error);
    key_ = std::exchange(text_, {});
    recognised = recognised || (depth_ == 1 && (key_ == "tests" || key_ == "__version__"));
    return true;
  }
  bool on_string_part(Text part, size_t size, Status &error) {
    return on_key_part(part, size, error);
  }
  bool on_string(Text part, size_t size, Status &error) {
    on_key_part(part, size, error);
    if (in_output())
      output_ = std::move(text_);
    else if (depth_ == test_depth && (key_ == "code" || key_ == "name"))
      (key_ == "code" ? code_ : name_) = std::move(text_);
    text_.clear();
    key_.clear();
    return true;
  }

  static bool on_document_begin(Status & /*error*/) { return true; }
  static bool on_document_end(Status & /*error*/) { return true; }
  static bool on_array_begin(Status & /*error*/) { return true; }
  static bool on_array_end(size_t /*size*/, Status & /*error*/) { return true; }
  static bool on_number_part(Text /*part*/, Status & /*error*/) { return true; }
  static bool on_int64(std::int64_t /*value*/, Text /*text*/, Status & /*error*/) { return true; }
  static bool on_uint64(std::uint64_t /*value*/, Text /*text*/, Status & /*error*/) { return true; }
  static bool on_double(double /*value*/, Text /*text*/, Status & /*error*/) { return true; }
  static bool on_bool(bool /*value*/, Status & /*error*/) { return true; }
  static bool on_null(Status & /*error*/) { return true; }
  static bool on_comment_part(Text /*part*/, Status & /*error*/) { return true; }
  static bool on_comment(Text /*part*/, Status & /*error*/) { return true; }

private:
  static constexpr int test_depth = 2;

  bool in_output() const { return depth_ == test_depth && key_ == "output"; }

  int depth_ = 0; ///< the number of open JSON objects
  std::string text_;
  std::string key_;
  std::string code_;
  std::string name_;
  std::string output_;
};

/// Whether the line is a test's output as a JSON string. If the file's start is missing, it would
/// otherwise be read as one long message.
bool is_escaped_output(std::string_view text) {
  return text.starts_with(R"("output": )") || contains(text, R"(\n--\n)");
}

class LitJsonForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    std::string_view text = line.text;
    if (!parser_ && !is_broken_ && text.starts_with('{') &&
        reading.inside(Block::Of::nothing_known))
      start(reading);
    if (!parser_ && !is_broken_)
      return is_escaped_output(text);
    bool taken = false;
    while (!text.empty() && (parser_ || (is_broken_ && resume(text, reading))))
      taken = parse(text, reading) || taken;
    // Between a flaw and the next test, the file's own lines must not be read as a log.
    return taken || line.text.starts_with('"') || is_escaped_output(line.text);
  }

  void finish(Reading & /*reading*/) override {
    if (parser_)
      parser_->handler().end_test(false);
  }

private:
  /// Consumes `text` up to its end or to a flaw, and returns whether it is part of lit's JSON.
  bool parse(std::string_view &text, Reading &reading) {
    Status error;
    size_t used = parser_->write_some(true, text.data(), text.size(), error);
    bool recognised = parser_->handler().recognised;
    if (error == json::error::too_deep)
      reading.findings.note_unreadable(
          Error("the report's JSON is nested deeper than the limit of {} levels; pass the file "
                "that `lit -o` wrote",
                limits::json_depth));
    else if (error && recognised)
      reading.findings.note_unreadable(
          Error("the report looks like lit's JSON, but has a {} at {:?}; pass the file as "
                "`lit -o` wrote it",
                error.message(), valid_utf8(text.substr(0, 60))));
    is_broken_ = error && recognised;
    if (is_broken_)
      parser_->handler().end_test(false);
    if (error || parser_->done())
      parser_.reset();
    text.remove_prefix(is_broken_ ? used : text.size());
    return recognised;
  }

  /// After a flaw, skips to the next test in `text` and reads on as if the list began there.
  /// Returns false if no test begins in `text`.
  bool resume(std::string_view &text, Reading &reading) {
    constexpr std::string_view opening = R"({"tests": [{)";
    size_t test = text == "{" ? 0 : text.find(R"({"code")");
    if (test == std::string_view::npos)
      return false;
    text.remove_prefix(test + 1);
    start(reading);
    Status error;
    parser_->write_some(true, opening.data(), opening.size(), error);
    return true;
  }

  void start(Reading &reading) {
    json::parse_options options;
    options.max_depth = limits::json_depth;
    options.allow_invalid_utf8 = true;
    parser_.emplace(options).handler().reading = &reading;
  }

  std::optional<json::basic_parser<Results>> parser_;
  bool is_broken_ = false; ///< the file has a flaw, and the next test has not begun
};

} // namespace

std::unique_ptr<Form> lit_json_form() { return std::make_unique<LitJsonForm>(); }

} // namespace culprit::reports
