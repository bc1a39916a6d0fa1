// The file that `lit --xunit-xml-output` writes. It is cut into its `testcase` elements and each is
// parsed alone, so that the file may be large, or lack its start or its end.
#include "reports/forms/forms.hpp"
#include "reports/limits.hpp"

#include "culprit/core/error.hpp"

#include <pugixml.hpp>

namespace culprit::reports {
namespace {

constexpr std::string_view start_tag = "<testcase ";
constexpr std::string_view end_tag = "</testcase>";
constexpr size_t npos = std::string_view::npos;

class XunitForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    std::string_view text = line.text;
    if (element_.empty() && !(text.starts_with('<') && contains(text, start_tag) &&
                              reading.inside(Block::Of::nothing_known)))
      return false;
    while (!text.empty()) {
      if (element_.empty())
        text.remove_prefix(std::min(text.find(start_tag), text.size()));
      size_t end = end_of_element(text);
      append(text.substr(0, end));
      if (end == npos)
        break;
      parse(true, reading);
      text.remove_prefix(end);
    }
    if (!element_.empty() && line.whole)
      append("\n");
    return true;
  }

  void finish(Reading &reading) override {
    if (element_.empty())
      return;
    if (in_cdata_)
      element_ += "]]>";
    parse(false, reading);
  }

private:
  /// Scans `text`, the next piece of the current element, and returns the offset just past the
  /// element's end, or `npos`.
  size_t end_of_element(std::string_view text) {
    for (size_t at = 0; (at = text.find('>', at)) != npos;) {
      std::string_view head = text.substr(0, ++at);
      if (in_cdata_) {
        in_cdata_ = !head.ends_with("]]>");
      } else if (head.ends_with(end_tag) || (!has_content_ && head.ends_with("/>"))) {
        return at;
      } else {
        has_content_ = true;
      }
      in_cdata_ = in_cdata_ || text.substr(at).starts_with("<![CDATA[");
    }
    return npos;
  }

  /// Of a test that is over the limit, the start is kept, which has its name.
  void append(std::string_view text) {
    element_ +=
        text.substr(0, limits::line_length - std::min(element_.size(), limits::line_length));
  }

  void parse(bool complete, Reading &reading) {
    std::string element = std::exchange(element_, {});
    if (element.size() >= limits::line_length) {
      reading.findings.note_unreadable(
          Error("a test in the xunit report is longer than the limit of {} MiB; pass lit's log "
                "instead",
                limits::line_length / limits::mebibyte));
      element += "]]>";
      complete = false;
    }
    if (!std::exchange(has_content_, false))
      return;
    // After an error, pugixml keeps what it has read so far.
    pugi::xml_document document;
    document.load_buffer_inplace(element.data(), element.size(), pugi::parse_default,
                                 pugi::encoding_utf8);
    pugi::xml_node test_case = document.child("testcase");
    pugi::xml_node failure = test_case.child("failure");
    if (failure.empty())
      return;
    std::string output;
    for (pugi::xml_node part : failure.children())
      output += part.value();
    std::string name = fmt::format("{}/{}", test_case.attribute("classname").value(),
                                   test_case.attribute("name").value());
    reading.findings.announce(Kind::unknown);
    if (std::optional<ReportedFailure> test = test_named_lossily(name))
      read_test_output(std::move(*test), output, complete, reading);
  }

  std::string element_;
  bool has_content_ = false;
  bool in_cdata_ = false;
};

} // namespace

std::unique_ptr<Form> xunit_form() { return std::make_unique<XunitForm>(); }

} // namespace culprit::reports
