#include "culprit/core/signature.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

namespace culprit {
namespace {

constexpr size_t frames_compared = 2;

struct Rule {
  Pattern pattern;
  std::string_view rewrite;
};

std::string without_symbols(const std::string &message) {
  static const Pattern symbol(R"(([@%])("[^"]*"|[-\w.$]+))");
  std::string result;
  re2::StringPiece rest(message);
  std::array<re2::StringPiece, 3> found;
  while (symbol.Match(rest, 0, rest.size(), RE2::UNANCHORED, found.data(), 3)) {
    result.append(rest.data(), found[2].data());
    result += found[2].starts_with("llvm.") ? found[2].ToString() : "_";
    rest.remove_prefix(static_cast<size_t>(found[0].end() - rest.begin()));
  }
  return result.append(rest.data(), rest.size());
}

std::string stable_message(const Failure &failure) {
  // The four C libraries word an assertion differently; its expression is the same in all.
  static const std::array assertions{
      Pattern(R"(^Assertion [`'](.*)' failed\.)"),
      Pattern(R"(^Assertion failed: \((.*)\), function .*, file .*, line \d+)"),
      Pattern(R"(^Assertion failed: (.*), file .*, line \d+)")};
  for (const Pattern &assertion : assertions)
    if (std::string expression; matches(failure.message, assertion, &expression))
      return fmt::format("Assertion `{}' failed.", expression);

  static const std::array<Rule, 13> rules{{
      {Pattern(R"(^(Cannot select: )\w+: (\S+ = (?:<<.*?>>|[\w:.]+)).*)"), R"(\1\2)"},
      {Pattern(R"(^(\w+Sanitizer: [-\w ]+?)(?: on .*| \(.*)$)"), R"(\1)"},
      {Pattern(R"(^(?:\S+:\d+:\d+:? )?in function \S+ .*?\): )"), ""},
      {Pattern(R"(^\S+:\d+:\d+:? )"), ""},
      {Pattern(R"( at line \d+)"), ""},
      {Pattern("<badref>"), "@_"}, // a global that has a number for its name
      {Pattern(R"(\(in function: [^)]*\))"), "(in function: _)"},
      {Pattern(R"(\b(function|symbol|variable|global|label) '[^']*')"), R"(\1 '_')"},
      {Pattern(R"((^|[\s'"(])(?:[A-Za-z]:|\.\.?)?[/\\][^\s'":)]+(?::\d+)*)"), R"(\1<path>)"},
      {Pattern(R"(,? debug-location !\d+.*)"), ""},
      {Pattern(R"(\b0x[0-9a-fA-F]{6,}\b)"), "0x_"},
      {Pattern(R"((\bt|[!#]|\$[a-z_]+|\.L[A-Za-z_]+)\d+(?:_\d+)?\b)"), R"(\1_)"},
      {Pattern(R"(\s+)"), " "},
  }};
  std::string message = failure.message;
  for (const Rule &rule : rules)
    message = rewritten(message, rule.pattern, rule.rewrite);
  if (!failure.function.empty())
    message = replace_all(message, "'" + failure.function + "'", "'_'");
  return std::string(trim(without_symbols(message)));
}

/// An assertion in a container or a cast fires for many unrelated bugs.
bool is_generic(const Failure &failure) {
  static const Pattern generic(R"(Casting\.h$|[/\\]ADT[/\\]|[/\\]c\+\+[/\\])");
  return matches(failure.file, generic);
}

Strings top_frames(const Failure &failure) {
  static const Pattern helper(
      R"(llvm::(cast|dyn_cast|isa|SmallVector|ArrayRef|DenseMap|ilist|StringRef)|^std::)");
  Strings frames;
  for (const std::string &frame : failure.frames)
    if (frames.size() < frames_compared && !matches(frame, helper))
      frames.push_back(frame);
  return frames;
}

template <typename Fact> bool agree_where_known(const Fact &a, const Fact &b) {
  return a == Fact{} || b == Fact{} || a == b;
}

} // namespace

Signature::Signature(const Failure &failure) : kind_(failure.kind) {
  if (kind_ == Kind::mismatch) {
    message_ = failure.directive.empty() ? failure.message : failure.directive;
    function_ = failure.function;
    run_line_ = failure.run_line;
    return;
  }
  if (kind_ == Kind::build) {
    static const Pattern quoted(
        R"((?:(?:^|[\s(])(?:[`'"]|\xE2\x80\x98)|symbol:? )(?:\w+ )?(?:\w+::)*([A-Za-z_]\w*))");
    static const Pattern path(R"((^|[\s'"(])\.{0,2}/\S*/)");
    // Unlike in a crash's message, the names are the source's own, and tell errors apart.
    message_ = rewritten(failure.message, path, R"(\1)");
    names_ = all_matches(failure.message, quoted);
    place_ = failure.check_line == 0 ? "" : fmt::format("{}:{}", failure.file, failure.check_line);
    return;
  }
  // Where a hang is caught is chance, so its pass says nothing.
  if (kind_ == Kind::timeout)
    return;
  static const Pattern parameters(R"(([\w-])[<(].*)");
  pass_ = contains(failure.pass, " ") ? failure.pass : rewritten(failure.pass, parameters, R"(\1)");
  message_ = stable_message(failure);
  if (message_.empty())
    signal_ = failure.signal;
  needs_frames_ = kind_ == Kind::sanitizer ||
                  (kind_ == Kind::crash && (message_.empty() || is_generic(failure)));
  if (needs_frames_)
    frames_ = top_frames(failure);
}

bool Signature::matches(const Signature &other) const {
  // Before LLVM 11 a fatal error came without a stack dump, and so without a pass.
  bool same_pass = message_.empty() ? pass_ == other.pass_ : agree_where_known(pass_, other.pass_);
  return kind_ == other.kind_ && message_ == other.message_ && same_pass &&
         function_ == other.function_ && run_line_ == other.run_line_ &&
         agree_where_known(signal_, other.signal_) && agree_where_known(frames_, other.frames_);
}

/// Each compiler words an error in its own way, but on one tree they agree on where it is, or at
/// least on a name in it.
bool Signature::admits_build_error(const Signature &run) const {
  if (message_.empty() || message_ == run.message_ || (!place_.empty() && place_ == run.place_))
    return true;
  return std::ranges::find_first_of(names_, run.names_) != names_.end() ||
         (names_.empty() && place_.empty() && run.place_.empty());
}

bool Signature::admits(const Signature &run) const {
  if (kind_ == Kind::unknown)
    return true;
  // An external shell makes an error of what lit's own shell leaves unresolved.
  if (run.kind_ == Kind::unresolved && kind_ == Kind::error)
    return contains(message_, "No such file");
  if (kind_ == Kind::build && run.kind_ == Kind::build)
    return admits_build_error(run);
  return kind_ == run.kind_ && (message_.empty() || message_ == run.message_) &&
         agree_where_known(pass_, run.pass_) && agree_where_known(function_, run.function_);
}

std::string Signature::text() const {
  std::string text(name_of(kind_));
  if (!pass_.empty())
    text += fmt::format(" in '{}'", pass_);
  if (!function_.empty())
    text += fmt::format(" in @{}", function_);
  if (!message_.empty())
    text += ": " + message_;
  else if (const char *name = signal_ != 0 ? sigabbrev_np(signal_) : nullptr)
    text += fmt::format(": SIG{}", name);
  return text;
}

} // namespace culprit
