#include "web/board/drawings.hpp"

#include "web/board/page.hpp"

#include <cmath>

namespace culprit::web {
namespace {

constexpr int row_pixels = 26;
constexpr int label_pixels = 24;
/// The width of a mark on the narrowest phone screen, as a percentage of the drawing.
constexpr double mark_percent = 17;
/// If some probes lie outside the range, its line ends at `short_end` and they are drawn at
/// `outside_x`.
constexpr double short_end = 80;
constexpr double outside_x = 98;
/// A range with more commits than this gets no ticks, because they would be too close together.
constexpr size_t most_ticks = 60;

/// Stacks marks so that none covers another.
class Lane {
public:
  /// Puts a mark at `x` into the first row where it fits, and returns that row, counted from 1.
  int place(double x) {
    auto row = std::ranges::find_if(rows_, [&](const std::vector<double> &taken) {
      return std::ranges::none_of(taken,
                                  [&](double at) { return std::abs(at - x) < mark_percent; });
    });
    if (row == rows_.end())
      row = rows_.emplace(row);
    row->push_back(x);
    return static_cast<int>(row - rows_.begin()) + 1;
  }

  int pixels() const { return static_cast<int>(rows_.size()) * row_pixels; }

private:
  std::vector<std::vector<double>> rows_;
};

/// A probe in the drawing. It is placed at the commits that it reverts, or else at the commit that
/// it builds.
struct Mark {
  const store::Probe *probe = nullptr;
  size_t number = 0;
  std::vector<size_t> positions; ///< empty outside the range
};

std::optional<size_t> position_of(const Dossier &dossier, std::string_view hash) {
  auto found = std::ranges::find(dossier.range, hash, &store::RangeCommit::hash);
  return found == dossier.range.end() ? std::nullopt
                                      : std::optional<size_t>(found - dossier.range.begin());
}

/// Such a tree is no commit of the range. At the commit that it starts from, its mark would say
/// that good fails.
bool has_applied_commits(const store::Probe &probe) {
  return contains(replace_all(probe.label, " with the test of ", ""), " with ");
}

std::vector<Mark> marks_of(const Dossier &dossier, const std::string &test) {
  std::vector<Mark> marks;
  for (const store::Probe &probe : dossier.probes) {
    if (probe.test != test)
      continue;
    Mark mark{&probe, marks.size() + 1};
    for (std::string_view hash : split(probe.reverts.empty() ? probe.hash : probe.reverts, ' '))
      if (std::optional<size_t> position = position_of(dossier, hash);
          position && !has_applied_commits(probe))
        mark.positions.push_back(*position);
    marks.push_back(mark);
  }
  return marks;
}

std::string_view anchor_at(double x) {
  if (x < 20)
    return "start";
  return x > 80 ? "end" : "middle";
}

} // namespace

json::object draw_range(const Dossier &dossier, const std::string &test,
                        const std::string &culprit) {
  std::vector<Mark> marks = marks_of(dossier, test);
  bool any_outside = std::ranges::any_of(marks, [](const Mark &m) { return m.positions.empty(); });
  double end = any_outside ? short_end : 100;
  auto x_of = [&](size_t position) {
    return end * static_cast<double>(position) /
           static_cast<double>(std::max<size_t>(dossier.range.size(), 2) - 1);
  };

  Lane visits;
  Lane reverts;
  json::object view;
  view["marks"] = array_of(marks, [&](const Mark &mark) {
    double from = mark.positions.empty() ? outside_x : x_of(std::ranges::min(mark.positions));
    double to = mark.positions.empty() ? outside_x : x_of(std::ranges::max(mark.positions));
    double x = (from + to) / 2;
    bool is_revert = !mark.probe->reverts.empty();
    json::object one = object_of(*mark.probe);
    one.insert({{"number", mark.number},
                {"shape", is_revert ? "revert" : "visit"},
                {"corner", is_revert ? 2 : 10},
                {"when", moment(mark.probe->time)},
                {"x", x},
                {"y", row_pixels * (is_revert ? reverts.place(x) : -visits.place(x))},
                {"spans", from < to},
                {"from", from},
                {"to", to}});
    return one;
  });

  int top = -visits.pixels() - row_pixels / 2 - 4;
  int bottom = reverts.pixels() + row_pixels / 2 + 4;
  std::optional<size_t> guilty = position_of(dossier, culprit);
  int axis = (guilty ? label_pixels : 0) - top;
  view.insert({{"drawn", !dossier.range.empty()},
               {"probe_count", counted(marks.size(), "probe")},
               {"axis", axis},
               {"top", top},
               {"bottom", bottom},
               {"height", axis + bottom + label_pixels},
               {"end", end},
               {"outside_x", any_outside ? json::value(outside_x) : nullptr}});
  view["guilty"] = nullptr;
  if (guilty)
    view["guilty"] = json::object{{"x", x_of(*guilty)},
                                  {"anchor", anchor_at(x_of(*guilty))},
                                  {"short", abbreviated(culprit)}};
  json::array &ticks = view["ticks"].emplace_array();
  if (dossier.range.size() <= most_ticks)
    for (const store::RangeCommit &commit : dossier.range)
      ticks.emplace_back(json::object{{"x", x_of(ticks.size())},
                                      {"name", abbreviated(commit.hash) + " " + commit.subject}});
  return view;
}

json::value draw_sizes(const Dossier &dossier, const std::string &test) {
  std::vector<store::Size> sizes;
  std::ranges::copy_if(dossier.sizes, std::back_inserter(sizes),
                       [&](const store::Size &size) { return size.test == test; });
  if (sizes.size() < 2)
    return nullptr;
  // Plot bytes, because they change with every step. The scale is logarithmic, because the first
  // steps remove nearly everything.
  auto height = [](const store::Size &size) { return std::log1p(static_cast<double>(size.bytes)); };
  auto [least, most] = std::ranges::minmax(sizes, {}, &store::Size::bytes);
  double fall = std::max(height(most) - height(least), 1e-9);
  double seconds = std::max(sizes.back().time - sizes.front().time, 1e-3);
  std::string steps;
  for (const store::Size &size : sizes) {
    double y = 90 * (height(most) - height(size)) / fall;
    steps += steps.empty() ? fmt::format("M0 {:.1f}", y)
                           : fmt::format("H{:.1f}V{:.1f}",
                                         96 * (size.time - sizes.front().time) / seconds, y);
  }
  auto in_words = [](const store::Size &size) {
    return fmt::format("{}, {}", counted(static_cast<size_t>(size.instructions), "instruction"),
                       counted(static_cast<size_t>(size.bytes), "byte"));
  };
  return json::object{
      {"steps", steps + "H100"},
      {"first", in_words(sizes.front())},
      {"last", in_words(sizes.back())},
      {"took", seconds < 10 ? fmt::format("{:.2g} s", seconds) : duration_in_words(seconds)}};
}

} // namespace culprit::web
