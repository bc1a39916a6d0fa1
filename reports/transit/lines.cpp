#include "reports/limits.hpp"
#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"

#include <array>
#include <utility>

namespace culprit::reports {
namespace {

void append_checked(std::string &line, std::string_view more) {
  if (line.size() + more.size() > limits::line_length)
    throw Error("a line of the report is longer than the limit of {} MiB; check that it is a text "
                "log, or cut that line out",
                limits::line_length / limits::mebibyte);
  line += more;
}

/// Whether the line is as long as the pieces into which Buildbot splits a longer one.
bool fills_a_piece(std::string_view line) {
  constexpr size_t piece = 4096;
  auto starts_character = [](unsigned char c) { return (c & 0xc0U) != 0x80; };
  return line.size() == piece ||
         (line.size() > piece && line.size() <= 4 * piece &&
          std::cmp_equal(std::ranges::count_if(line, starts_character), piece));
}

/// Whether the line clearly starts a new line of output. If so, the previous line had a piece's
/// length only by chance, and must not be joined to it.
bool starts_afresh(std::string_view line) {
  constexpr std::array starts{"# |",         "# executed ", "# .---", "# `---",
                              "# error: ",   "# RUN: ",     "+ /",    "LLVM ERROR: ",
                              "Stack dump:", "**********"};
  return std::ranges::any_of(starts, [&](const char *start) { return line.starts_with(start); });
}

/// Puts the pieces of a split line together.
class Joiner {
public:
  template <typename Next> void add(std::string_view line, bool whole, const Next &next) {
    if (!pieces_.empty() && (line.empty() || starts_afresh(line)))
      next(std::exchange(pieces_, {}), whole || !line.empty());
    if (whole && fills_a_piece(line)) {
      append_checked(pieces_, line);
    } else if (pieces_.empty()) {
      next(line, whole);
    } else {
      append_checked(pieces_, line);
      next(std::exchange(pieces_, {}), whole);
    }
  }

private:
  std::string pieces_;
};

class Splitter : public Stage {
public:
  explicit Splitter(LineHandler handler) : handler_(std::move(handler)) {}

  void write(std::string_view bytes) override {
    // A lone CR ends a line too: Ninja and lit redraw their progress with it.
    size_t cr = bytes.find('\r');
    size_t lf = bytes.find('\n');
    size_t begin = 0;
    for (size_t end = 0; (end = std::min(cr, lf)) != std::string_view::npos; begin = end + 1) {
      end_line(bytes.substr(begin, end - begin));
      (end == cr ? cr : lf) = bytes.find(bytes[end], end + 1);
    }
    append_checked(partial_, bytes.substr(begin));
  }

  void finish() override { add(partial_, false); }

private:
  void end_line(std::string_view end) {
    if (!partial_.empty()) {
      append_checked(partial_, end);
      add(partial_, true);
      partial_.clear();
    } else if (!end.empty()) {
      add(end, true);
    }
  }

  /// Buildbot may have split a line before or after prefixes were added to it, so pieces are joined
  /// both before and after those are removed.
  void add(std::string_view line, bool whole) {
    as_sent_.add(line, whole, [this](std::string_view sent, bool sent_whole) {
      as_printed_.add(undecorated(sent, scratch_), sent_whole,
                      [this](std::string_view text, bool is_whole) { deliver(text, is_whole); });
    });
  }

  void deliver(std::string_view text, bool whole) const {
    text = trim(text);
    if (!text.empty())
      handler_({text, whole});
  }

  LineHandler handler_;
  Joiner as_sent_;
  Joiner as_printed_;
  std::string partial_;
  std::string scratch_;
};

} // namespace

StagePtr split_lines(LineHandler handler) { return std::make_unique<Splitter>(std::move(handler)); }

} // namespace culprit::reports
