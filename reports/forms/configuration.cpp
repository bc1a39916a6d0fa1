// Reads the builder's CMake command and the compiler that CMake found. The last command before the
// first failure is used, because a two-stage builder has one for each stage.
#include "reports/forms/forms.hpp"

#include "culprit/core/commands.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::reports {
namespace {

constexpr size_t max_options = 500;
constexpr size_t max_command_bytes = size_t{1} << 18U;

/// Removes the quoting from a shell word, or from an item of the list that Buildbot prints after
/// `argv:`.
std::string unquoted(std::string_view word) {
  if (word.starts_with("b'") || word.starts_with("b\""))
    word.remove_prefix(1);
  if (word.ends_with("',") || word.ends_with("']") || word.ends_with("\","))
    word.remove_suffix(1);
  std::string text = replace_all(word, "\\;", ";");
  std::erase_if(text, [](char c) { return c == '\'' || c == '"'; });
  return text;
}

/// Returns the options that a CMake command defines; none if it does not configure, as with
/// `cmake --build`.
std::map<std::string, std::string> options_in(std::string_view arguments) {
  static const Pattern definition(R"(^([A-Za-z_][\w.-]{0,99})(?::[A-Za-z]+)?=([ -~]{0,1000})$)");
  std::map<std::string, std::string> options;
  while (!trim(arguments).empty() && options.size() < max_options) {
    std::string word = unquoted(next_word(arguments));
    if (word == "-E" || word == "-P" || word == "--build" || word == "--install")
      return {};
    if (word == "&&" || word == "|")
      break;
    if (word.starts_with("-C"))
      options["-C"] = "";
    if (!word.starts_with("-D"))
      continue;
    word = word == "-D" ? unquoted(next_word(arguments)) : word.substr(2);
    if (std::string name, value; matches(word, definition, &name, &value))
      options[name] = value;
  }
  return options;
}

class ConfigurationForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    static const Pattern command(
        R"(^(?:\++ |\$ |Running: |argv: \[b?)?(?:"[^"]*[/\\]|['"]?(?:\S*[/\\])?))"
        R"(cmake(?:\.exe)?['"]?,? +(\S.*))");
    static const Pattern compiler(
        R"(^-- The CXX compiler identification is (\w{1,30}(?: [\d.]{1,30})?))");
    if (!reading.inside(Block::Of::nothing_known) || !reading.findings.empty())
      return false;
    BuilderConfiguration &configuration = reading.report.configuration;
    if (!arguments_.empty()) {
      arguments_.append(" ").append(line.text);
    } else if (!contains(line.text, "cmake") || !matches(line.text, command, &arguments_)) {
      if (line.text.starts_with("-- The CXX") && configuration.compiler.empty())
        matches(line.text, compiler, &configuration.compiler);
      return false;
    }
    if (arguments_.ends_with('\\') && arguments_.size() < max_command_bytes)
      arguments_.pop_back();
    else if (auto options = options_in(std::exchange(arguments_, "")); !options.empty())
      configuration = {std::move(options)};
    return false;
  }

private:
  std::string arguments_; ///< of a command that goes on in the next line
};

} // namespace

std::unique_ptr<Form> configuration_form() { return std::make_unique<ConfigurationForm>(); }

} // namespace culprit::reports
