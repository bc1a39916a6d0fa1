#include "reports/transit/unwrap.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"
#include "culprit/core/text.hpp"

#include <array>

namespace culprit::reports {
namespace {

/// A break may or may not have replaced a space, so each further piece doubles the work.
constexpr size_t most_pieces = 6;
/// A longer line has not been wrapped.
constexpr size_t longest_piece = 400;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The line without the mark that lit's shell puts before a command's output.
std::string_view unboxed(std::string_view text) {
  return text.starts_with("# | ") ? text.substr(4) : text;
}

/// Whether a place such as `Value.cpp:12:`, with no column, begins the line or follows a tool's
/// name.
bool may_begin_assertion(std::string_view text) {
  text = unboxed(text);
  for (int words = 0; words < 2; ++words) {
    std::string_view word = text.substr(0, text.find(' '));
    if (!word.ends_with(':'))
      return false;
    std::string_view file =
        word.substr(0, word.find_last_not_of("0123456789", word.size() - 2) + 1);
    if (file.ends_with(".cpp:") || file.ends_with(".h:"))
      return true;
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return false;
}

/// Whether the line is a place, or goes on from one with `error:` and a directive's capital letter.
bool may_begin_complaint(std::string_view text) {
  text = unboxed(text);
  std::string_view place = text.substr(0, text.find(' '));
  if (place.size() < 3 || !place.ends_with(':') || !is_digit(place[place.size() - 2]))
    return false;
  text.remove_prefix(place.size());
  return text.empty() || text == " error:" ||
         (consume(text, " error: ") && text.front() >= 'A' && text.front() <= 'Z');
}

bool may_begin_name(std::string_view text) {
  return text.front() >= 'A' && !text.ends_with(')') && contains(text, "::") &&
         contains(text, " ::");
}

struct Shape {
  /// A cheap test of the first piece, which keeps most lines of a log away from the patterns.
  bool (*may_begin)(std::string_view);
  /// A pattern that the first piece must match as well.
  const char *begun;
  /// Text without spaces that the whole line has. It saves trying to join unrelated lines.
  std::string_view landmark;
  /// A pattern for the whole line, in which `NAME` stands for a test's suite and path.
  const char *complete;
};

/// The bit of the first shape, which is a test's name at the end of a line.
constexpr unsigned test_name = 1;
constexpr auto shapes = std::to_array<Shape>({
    {may_begin_name, R"(^(?:[A-Z]+: )?\w[\w .+-]* ::(?: \S+ ::)*(?: \S+)?$)", ".",
     R"(^(?:[A-Z]+: )?NAME(?:\.[A-Za-z]\w*|\./\S+)$)"},
    // These are lit's result line and banner, and the name of a test in the premerge comment.
    {[](std::string_view text) {
       return starts_with_any(text, "FAIL:", "XPASS:", "TIMEOUT:", "UNRESOLVED:");
     },
     "", ")", R"(^[A-Z]+: NAME \(\d+ of \d+(?:, [\w ]+)?\)$)"},
    {[](std::string_view text) { return starts_with_any(text, "****", "TEST"); },
     R"(^\**\s?T(?:E|ES|EST(?: '.*)?)?$)", "FAILED*", R"(^(?:\*+ )?TEST 'NAME' FAILED \*{20}$)"},
    {[](std::string_view text) { return starts_with_any(text, "<summary>", "<details>"); },
     "<summary>", "</summary>",
     R"(<summary>\w[^./<]*\.\S+(?: \(Likely Already Failing\))?</summary>$)"},
    // Ninja's `FAILED:` may be broken before its output, or within the path of an object.
    {[](std::string_view text) { return text.starts_with("FAILED:"); },
     R"(^FAILED:(?: \[code=\S+)?(?: \S*[-/])?$)", "",
     R"(^FAILED: (?:\[code=\S+ )?[^\s\[]*[^-/\s\[](?: |$))"},
    {[](std::string_view text) { return text.starts_with("FAILED:"); }, R"( \S*/CMake\S*$)", ".o",
     R"(^FAILED: (?:\[code=\S+ )?\S+\.dir/\S+\.(?:o|obj)$)"},
    // These are Buildbot's heading, its worker, a step's timeout, and the subject of a mail.
    {[](std::string_view text) { return starts_with_any(text, "LLVM Buildbot", "The Buildbot"); },
     "", "while", R"(Buildbot has detected a \w+ \w+ on builder \S+ (?:running on \S+ )?while)"},
    {[](std::string_view text) { return text.starts_with("Worker for this"); }, "",
     "Build:", R"(^Worker for this Build: [^\s:]+$)"},
    {[](std::string_view text) {
       return starts_with_any(text, "Step ", "BUILD FAILED:", "command timed out:");
     },
     "", "running",
     R"(^(?:Step \d+ \([^()]*\) failure:|BUILD FAILED: failed|command timed out:) )"
     R"(\d+ seconds (?:without output|elapsed) running)"},
    {[](std::string_view text) { return text.ends_with("(PR"); }, "", "(PR#", R"(\(PR #\d+\)$)"},
    // These are the command that lit's shell ran, and LLVM's message about a full disk.
    {[](std::string_view text) { return text == "# executed command:"; }, "", "",
     R"(^# executed command: \S)"},
    {[](std::string_view text) { return contains(text, "IO failure"); }, "",
     "stream:", R"(IO failure on output stream: [\w ]+ (?:device|file system|disk|exceeded)\.?$)"},
    // These are a stack dump's pass, FileCheck's complaint, and glibc's assertion.
    {[](std::string_view text) {
       return (is_digit(text.front()) || text.front() == '#') && contains(text, "Running pass");
     },
     R"(^(?:# \| )?\d+\.\s+Running pass)", "",
     R"(Running pass ['"][^'"]*['"] on \w+ ['"][^\s'"]+['"](?:\.| in function "\S+")?$)"},
    {may_begin_complaint, R"(:\d+:\d+:(?: error:(?: [\w-]+:?(?: [a-z ]*)?)?)?$)", "error:",
     R"(^(?:# \| )?\S+:\d+:\d+: error: [\w-]+: (?:ex\w+ string (?:not )?found in input|)"
     R"(is (?:not on the line after the|on the same line as) previous match)$)"},
    {may_begin_assertion, "", "'failed.", R"(:\d+: .*Assertion [`'].*' failed\.$)"},
});

struct Patterns {
  Pattern begun;
  Pattern complete;

  explicit Patterns(const Shape &shape)
      : begun(shape.begun),
        complete(replace_all(shape.complete, "NAME", R"(\w[^:']*(?: :: [^\s:]+)* :: \S*)")) {}
};

const Patterns &patterns_of(size_t shape) {
  static const std::deque<Patterns> all(shapes.begin(), shapes.end());
  return all[shape];
}

/// Whether the line is Ninja's progress, a test that passed or the context of a compiler's warning,
/// as most lines of a log are.
bool is_routine(std::string_view text) {
  return starts_with_any(text, "PASS: ", "| ", "In file ") ||
         (text.size() > 1 && text[0] == '[' && is_digit(text[1]));
}

/// Whether the line shows that an excerpt stops here.
bool marks_a_cut(std::string_view text) { return text == "..." || text.starts_with("```"); }

} // namespace

void Unwrapper::add(const Line &line) {
  unsigned begun = 0;
  unsigned unfinished = 0;
  if (line.text.size() > longest_piece) {
    release(true);
  } else if (!is_routine(line.text)) {
    for (size_t i = 0; i < shapes.size(); ++i)
      if (shapes[i].may_begin(line.text) && matches(line.text, patterns_of(i).begun)) {
        begun |= 1U << i;
        unfinished |= matches(line.text, patterns_of(i).complete) ? 0 : 1U << i;
      }
  }
  if (held_.empty() && unfinished == 0) {
    next_(line);
    return;
  }
  held_.push_back({std::string(line.text), line.whole, begun, unfinished});
  release(false);
}

void Unwrapper::finish() { release(true); }

/// Passes on the lines that are held, as far as later lines cannot change them.
void Unwrapper::release(bool at_end) {
  while (!held_.empty()) {
    Piece &first = held_.front();
    bool may_go_on = first.unfinished != 0 && tried_ < most_pieces;
    if (may_go_on && tried_ == held_.size() && !at_end)
      return;
    if (may_go_on && tried_ < held_.size()) {
      if (tried_ == 1 && marks_a_cut(held_[1].text) && (first.unfinished & test_name) != 0)
        first.whole = false;
      if (may_continue_first(tried_) && !join_first(tried_ + 1)) {
        ++tried_;
        continue;
      }
    }
    next_({held_.front().text, held_.front().whole});
    held_.pop_front();
    tried_ = 1;
  }
}

/// A line that begins the same shape anew is no continuation, except within a suite's name.
bool Unwrapper::may_continue_first(size_t index) const {
  return !marks_a_cut(held_[index].text) && ((held_.front().unfinished & held_[index].begun) == 0 ||
                                             held_[index - 1].text.ends_with("::"));
}

/// Makes one piece of the first `count`, if they complete a shape that the first one begins.
bool Unwrapper::join_first(size_t count) {
  std::string letters;
  for (size_t i = 0; i < count; ++i)
    letters += held_[i].text;
  std::erase(letters, ' ');
  unsigned possible = held_.front().unfinished;
  for (size_t i = 0; i < shapes.size(); ++i)
    if (((possible >> i) & 1U) != 0 && !contains(letters, shapes[i].landmark))
      possible &= ~(1U << i);

  // A break usually replaces a space, but not after a hyphen. That reading is tried first, and each
  // bit of `unusual` reverses it for one break.
  for (unsigned unusual = 0; possible != 0 && unusual < 1U << (count - 1); ++unusual) {
    std::string text = held_.front().text;
    for (size_t i = 1; i < count; ++i) {
      bool is_unusual = ((unusual >> (i - 1)) & 1U) != 0;
      text.append(text.ends_with('-') == is_unusual ? " " : "").append(held_[i].text);
    }
    for (size_t i = 0; i < shapes.size(); ++i)
      if (((possible >> i) & 1U) != 0 && matches(text, patterns_of(i).complete)) {
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count - 1));
        held_.front().text = std::move(text);
        return true;
      }
  }
  return false;
}

} // namespace culprit::reports
