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

/// Whether the line has a place such as `Value.cpp:12:`, with no column.
bool has_line_number(std::string_view text) {
  size_t end = text.find(": ");
  if (end != std::string_view::npos && end > 0 && text[end - 1] > '9')
    end = text.find(": ", end + 1); // The first word is the name of a tool.
  std::string_view place = text.substr(0, std::min(end, text.size() - 1));
  place = place.substr(0, place.find_last_not_of("0123456789") + 1);
  return place.ends_with(".cpp:") || place.ends_with(".h:");
}

struct Shape {
  /// A cheap test that keeps most lines of a log away from the patterns.
  bool (*may_begin)(std::string_view);
  const char *begun; ///< a pattern for the first piece
  const char
      *complete; ///< a pattern for the whole line, in which `NAME` is a test's suite and path
};

/// The shape of a test's name comes first, because `release` refers to it.
constexpr unsigned test_name = 1;
constexpr auto shapes = std::to_array<Shape>({
    {[](std::string_view text) { return !text.ends_with(')') && contains(text, " ::"); },
     R"(^(?:[A-Z]+: )?\w[\w .+-]* ::(?: \S+ ::)*(?: \S+)?$)",
     R"(^(?:[A-Z]+: )?NAME(?:\.[A-Za-z]\w*|\./\S+)$)"},
    {[](std::string_view text) {
       return starts_with_any(text, "FAIL:", "XPASS:", "TIMEOUT:", "UNRESOLVED:");
     },
     "", R"(^[A-Z]+: NAME \(\d+ of \d+(?:, [\w ]+)?\)$)"},
    {[](std::string_view text) { return starts_with_any(text, "****", "TEST"); },
     R"(^\**\s?T(?:E|ES|EST(?: '.*)?)?$)", R"(^(?:\*+ )?TEST 'NAME' FAILED \*{20}$)"},
    {[](std::string_view text) { return starts_with_any(text, "<summary>", "<details>"); },
     "<summary>", R"(<summary>\w[^./<]*\.\S+(?: \(Likely Already Failing\))?</summary>$)"},
    {[](std::string_view text) { return text.starts_with("FAILED:"); },
     R"(^FAILED:(?: \[code=\S+)?(?: \S*[-/])?$)",
     R"(^FAILED: (?:\[code=\S+ )?[^\s\[]*[^-/\s\[](?: |$))"},
    {[](std::string_view text) { return text.starts_with("FAILED:"); }, R"( \S*/CMake\S*$)",
     R"(^FAILED: (?:\[code=\S+ )?\S+\.dir/\S+\.(?:o|obj)$)"},
    {[](std::string_view text) {
       return contains(text, "e Buildbot") || contains(text, "M Buildbot");
     },
     "", R"(Buildbot has detected a \w+ \w+ on builder \S+ (?:running on \S+ )?while)"},
    {[](std::string_view text) { return text.starts_with("Worker for this"); }, "",
     R"(^Worker for this Build: [^\s:]+$)"},
    {[](std::string_view text) {
       return starts_with_any(text, "Step ", "BUILD FAILED:", "command timed out:");
     },
     "",
     R"(^(?:Step \d+ \([^()]*\) failure:|BUILD FAILED: failed|command timed out:) )"
     R"(\d+ seconds (?:without output|elapsed) running)"},
    {[](std::string_view text) { return text.ends_with("(PR"); }, "", R"(\(PR #\d+\)$)"},
    {[](std::string_view text) { return contains(text, "Running pass"); },
     R"(^(?:# \| )?\d+\.\s+Running pass)",
     R"(Running pass ['"][^'"]*['"] on \w+ ['"][^\s'"]+['"](?:\.| in function "\S+")?$)"},
    {[](std::string_view text) { return text.ends_with(':') || contains(text, ": error:"); },
     R"(:\d+:\d+:(?: error:(?: [\w-]+:?(?: [a-z ]*)?)?)?$)",
     R"(^(?:# \| )?\S+:\d+:\d+: error: [\w-]+: (?:ex\w+ string (?:not )?found in input|)"
     R"(is (?:not on the line after the|on the same line as) previous match)$)"},
    {has_line_number, "", R"(:\d+: .*Assertion [`'].*' failed\.$)"},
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

/// Whether the line shows that an excerpt stops here.
bool marks_a_cut(std::string_view text) { return text == "..." || text.starts_with("```"); }

} // namespace

void Unwrapper::add(const Line &line) {
  unsigned begun = 0;
  unsigned unfinished = 0;
  if (line.text.size() > longest_piece) {
    release(true);
  } else {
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
      if (may_continue_first(tried_) && !join_first(++tried_))
        continue;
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
  // A break usually replaces a space, but not after a hyphen. That reading is tried first, and each
  // bit of `unusual` reverses it for one break.
  for (unsigned unusual = 0; unusual < 1U << (count - 1); ++unusual) {
    std::string text = held_.front().text;
    for (size_t i = 1; i < count; ++i) {
      bool is_unusual = ((unusual >> (i - 1)) & 1U) != 0;
      text.append(text.ends_with('-') == is_unusual ? " " : "").append(held_[i].text);
    }
    for (size_t i = 0; i < shapes.size(); ++i)
      if (((held_.front().unfinished >> i) & 1U) != 0 && matches(text, patterns_of(i).complete)) {
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count - 1));
        held_.front().text = std::move(text);
        return true;
      }
  }
  return false;
}

} // namespace culprit::reports
