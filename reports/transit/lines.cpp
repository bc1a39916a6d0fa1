#include "reports/limits.hpp"
#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"

#include <array>
#include <utility>

namespace culprit::reports {
namespace {

/// Keeps one byte more than the limit, by which a line that is too long can be recognized.
void append_bounded(std::string &line, std::string_view more) {
  line += more.substr(0, limits::line_length + 1 - line.size());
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
      append_bounded(pieces_, line);
    } else if (pieces_.empty()) {
      next(line, whole);
    } else {
      append_bounded(pieces_, line);
      next(std::exchange(pieces_, {}), whole);
    }
  }

private:
  std::string pieces_;
};

class Splitter : public Stage {
public:
  Splitter(LineHandler handler, ErrorHandler on_long_line)
      : handler_(std::move(handler)), on_long_line_(std::move(on_long_line)) {}

  void write(std::string_view bytes) override {
    // A lone CR ends a line too: Ninja and lit redraw their progress with it.
    size_t cr = bytes.find('\r');
    size_t lf = bytes.find('\n');
    size_t begin = 0;
    for (size_t end = 0; (end = std::min(cr, lf)) != std::string_view::npos; begin = end + 1) {
      end_line(bytes.substr(begin, end - begin));
      (end == cr ? cr : lf) = bytes.find(bytes[end], end + 1);
    }
    append_bounded(partial_, bytes.substr(begin));
  }

  void finish() override { add(partial_, false); }

private:
  void end_line(std::string_view end) {
    if (!partial_.empty()) {
      append_bounded(partial_, end);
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
      check_length(sent);
      as_printed_.add(undecorated(sent, scratch_), sent_whole,
                      [this](std::string_view text, bool is_whole) { deliver(text, is_whole); });
    });
  }

  void check_length(std::string_view line) const {
    if (line.size() <= limits::line_length)
      return;
    Error error("a line of the report is longer than the limit of {} MiB; check that it is a text "
                "log, or cut that line out",
                limits::line_length / limits::mebibyte);
    // Where one line is a whole file of results, the part that was dropped may hold any number of
    // failures.
    if (line.starts_with("{\"") || line.starts_with("<?xml") || line.starts_with("<test"))
      throw Error(error);
    on_long_line_(error);
  }

  void deliver(std::string_view text, bool whole) const {
    check_length(text);
    text = trim(text);
    if (!text.empty())
      handler_({text, whole});
  }

  LineHandler handler_;
  ErrorHandler on_long_line_;
  Joiner as_sent_;
  Joiner as_printed_;
  std::string partial_;
  std::string scratch_;
};

} // namespace

StagePtr split_lines(LineHandler handler, ErrorHandler on_long_line) {
  return std::make_unique<Splitter>(std::move(handler), std::move(on_long_line));
}

} // namespace culprit::reports
