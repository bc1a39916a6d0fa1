// What lit prints around the output of tests: result lines and banners.
#include "culprit/core/commands.hpp"
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

#include <array>

namespace culprit::reports {
namespace {

constexpr size_t longest_name = 4096; // as for a path on Linux
constexpr std::string_view rule = "********************";

/// With `lit -a`, tests that pass show their output too.
class PassingTest : public Block {
public:
  void read(const Line & /*line*/) override {}
  void close(Reading & /*reading*/, bool /*complete*/) override {}
};

/// Whether a name is complete although no line break follows it. `.c` and `.s` do not count,
/// because they may be the start of a longer extension.
bool ends_like_a_test(std::string_view name) {
  constexpr std::array endings{".ll", ".mir", ".cpp", ".test", ".py", ".txt", ".td", ".mlir"};
  return std::ranges::any_of(endings, [&](const char *ending) { return name.ends_with(ending); });
}

/// Whether the name has lit's form `suite :: path`. This excludes the result lines that lldb's
/// tests print themselves, for suites such as `LLDB (clang-x86_64)`.
bool is_test_name(std::string_view name) {
  size_t middle = name.find(" :: ");
  return middle != std::string_view::npos &&
         name.substr(0, middle).find_first_of(":(") == std::string_view::npos;
}

class LitLogForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    std::string_view text = line.text;
    bool after_pass = std::exchange(after_pass_, false);
    if (text == rule) {
      // In a build command's output, a row of asterisks may just as well come from the compiler.
      if (!reading.inside(Block::Of::build_command))
        reading.close(true);
      return true;
    }
    if (read_banner(text, reading))
      return true;
    if (text.starts_with("Exit Code: ") || text == "Script:" || text == "Script(shard):")
      begin_output(after_pass, reading);
    return read_result(line, reading);
  }

private:
  /// A banner may have lost its asterisks or its end. lit's own tests quote banners in their
  /// output, and these are left alone.
  bool read_banner(std::string_view text, Reading &reading) const {
    static const Pattern banner(R"(\*{4} TEST '(.*)' FAILED \*+$|^\** ?TEST '(.*)' FAILED$|)"
                                R"(^\*{20} TEST '(.* :: .*)'(?: F[A-Z]*)?$)");
    if ((!text.ends_with('*') && !starts_with_any(text, "*", "TEST '")) || text.starts_with("# |"))
      return false;
    std::string name;
    std::string without_rule;
    std::string without_end;
    if (!matches(head_of(text), banner, &name, &without_rule, &without_end)) {
      if (text.starts_with(rule) && contains(text, " TEST '"))
        reading.findings.announce(Kind::unknown);
      return false;
    }
    name += without_rule + without_end;
    ReportedFailure test = test_named(name).value_or(ReportedFailure{});
    if (result_.suite == test.suite && result_.test == test.test)
      test.failure.kind = result_.failure.kind;
    reading.open(Block::Of::test, test_block(std::move(test)));
    return true;
  }

  /// A test's output may come without a banner.
  static void begin_output(bool after_pass, Reading &reading) {
    if (after_pass)
      reading.open(Block::Of::test, std::make_unique<PassingTest>());
    else if (!reading.inside(Block::Of::test))
      reading.open(Block::Of::test, test_block({}));
  }

  bool read_result(const Line &line, Reading &reading) {
    static const Pattern result(R"(^\w+: (.*?)( \((?:\d+(?: o[\w ,]*\)?)?)?\.*)?$)");
    std::string_view text = line.text;
    std::string_view code = text.substr(0, text.substr(0, 12).find(": "));
    if (code.size() > 11 || !is_test_name(text.substr(std::min(code.size() + 2, text.size()))))
      return false;
    if (code == "PASS" || code == "XFAIL" || code == "UNSUPPORTED" || code == "FLAKYPASS") {
      if (reading.inside(Block::Of::test))
        reading.close(false);
      return after_pass_ = true;
    }
    std::optional<Kind> kind = kind_of_code(code);
    std::string name;
    std::string counter;
    if (!kind || !matches(head_of(text), result, &name, &counter))
      return false;
    std::optional<ReportedFailure> test = test_named(name);
    if (!test || (counter.empty() && !is_whole_name(test->test, line.whole))) {
      reading.findings.announce(*kind);
      return true;
    }
    reading.close(false);
    test->failure.kind = *kind;
    reading.findings.add(result_ = *test);
    return true;
  }

  ReportedFailure result_; ///< the latest result line's
  bool after_pass_ = false;
};

} // namespace

std::optional<Kind> kind_of_code(std::string_view code) {
  if (code == "FAIL")
    return Kind::unknown;
  if (code == "XPASS")
    return Kind::xpass;
  if (code == "TIMEOUT")
    return Kind::timeout;
  return code == "UNRESOLVED" ? std::optional(Kind::unresolved) : std::nullopt;
}

bool is_whole_name(std::string_view test, bool line_is_whole) {
  constexpr std::string_view ellipsis = "\xe2\x80\xa6";
  if (test.empty() || test.ends_with("...") || test.ends_with(ellipsis) || test.ends_with("::") ||
      test.ends_with('/'))
    return false;
  return line_is_whole || ends_like_a_test(test);
}

std::optional<ReportedFailure> test_named(std::string_view name) {
  if (name.size() > longest_name || !is_test_name(name))
    return std::nullopt;
  // The name of an offload suite has two parts, as in `libomptarget :: amdgcn-amd-amdhsa`.
  size_t middle = name.rfind(" :: ");
  return ReportedFailure{std::string(name.substr(0, middle)),
                         std::string(trim(name.substr(middle + 4)))};
}

std::optional<ReportedFailure> test_named_lossily(std::string_view name) {
  static const Pattern lossy(R"(^([^./\\]+)\.(.*[/\\].+|.+\.ll)$)");
  ReportedFailure test{.lossy_name = true};
  if (name.size() > longest_name || !matches(name, lossy, &test.suite, &test.test))
    return std::nullopt;
  // For a test at the top of its suite, the suite's name stands in for the folder.
  if (test.test.starts_with(test.suite + "/") && std::ranges::count(test.test, '/') == 1)
    test.test.erase(0, test.suite.size() + 1);
  return test;
}

std::unique_ptr<Form> lit_log_form() { return std::make_unique<LitLogForm>(); }

} // namespace culprit::reports
