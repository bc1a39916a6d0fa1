// The conditions of REQUIRES, UNSUPPORTED and XFAIL lines, and the features that they test.
#include "culprit/core/lit.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::lit {
namespace {

constexpr int max_nesting = 100;

class Evaluator {
public:
  Evaluator(std::string_view text, const Features &features) : rest_(text), features_(features) {}

  std::optional<bool> whole() {
    bool value = any_of(0);
    return sound_ && trim(rest_).empty() ? std::optional(value) : std::nullopt;
  }

private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    return consume(rest_, token);
  }

  bool any_of(int depth) {
    bool value = all_of(depth);
    while (sound_ && take("||"))
      value = all_of(depth) || value;
    return value;
  }

  bool all_of(int depth) {
    bool value = term(depth);
    while (sound_ && take("&&"))
      value = term(depth) && value;
    return value;
  }

  bool term(int depth) {
    if (depth > max_nesting)
      return sound_ = false;
    if (take("!"))
      return !term(depth + 1);
    if (!take("("))
      return feature();
    bool value = any_of(depth + 1);
    sound_ = sound_ && take(")");
    return value;
  }

  /// A name, in which `{{...}}` is a regular expression.
  bool feature() {
    static const Pattern part(R"(([-+=._a-zA-Z0-9]+)|\{\{(.+?)\}\})");
    re2::StringPiece rest = piece(rest_);
    std::string expression;
    for (std::string literal, regex; RE2::Consume(&rest, part, &literal, &regex);)
      expression += RE2::QuoteMeta(literal) + (regex.empty() ? "" : "(?:" + regex + ")");
    rest_ = {rest.data(), rest.size()};
    const Pattern pattern(expression);
    sound_ = sound_ && !expression.empty() && pattern.ok();
    return expression == "true" || std::ranges::any_of(features_, [&](const std::string &name) {
             return RE2::FullMatch(name, pattern);
           });
  }

  std::string_view rest_;
  const Features &features_;
  bool sound_ = true;
};

} // namespace

std::optional<bool> evaluate(std::string_view expression, const Features &features) {
  return Evaluator(expression, features).whole();
}

Features features_of(std::string_view version_text) {
  static const Pattern default_target(R"(^\s*Default target: (\S+))");
  static const Pattern registered(R"(^\s+([\w-]+)\s+- )");
  Features features{"system-linux", "shell", "object-emission"};
  if (contains(version_text, "with assertions"))
    features.insert("asserts");
  for (std::string_view line : lines_of(version_text)) {
    std::string name;
    if (matches(line, default_target, &name)) {
      features.insert({"default_triple", "native", "target=" + name, "host=" + name});
      if (name.starts_with("x86_64"))
        features.insert({"target-x86_64", "x86_64-linux"});
    } else if (matches(line, registered, &name)) {
      std::string back_end = back_end_of(name);
      features.insert(lower(back_end.empty() ? name : back_end) + "-registered-target");
    }
  }
  return features;
}

} // namespace culprit::lit
