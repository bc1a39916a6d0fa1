#include "builds/graph.hpp"

#include "culprit/bisect/suite.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::bisect {
namespace {

/// Ninja's log times a ccache hit like a compilation, so a floor comes from the number of headers.
constexpr double min_seconds_per_header = 0.005;

std::string folder_of(const std::string &path) { return fs::path(path).parent_path(); }

} // namespace

/// Joins three things that Ninja knows: declared inputs, discovered ones, and times.
class GraphReader {
public:
  GraphReader(BuildGraph &graph, const fs::path &source, const fs::path &folder)
      : graph_(graph), source_(fs::absolute(source).lexically_normal().string() + "/"),
        folder_(fs::absolute(folder).lexically_normal()) {}

  void read(const Strings &targets) {
    read_log();
    Strings query{"inputs", "build.ninja"};
    query.insert(query.end(), targets.begin(), targets.end());
    std::string declared = ninja(query);
    if (declared.empty())
      return; // before Ninja 1.11
    for (std::string_view line : lines_of(declared))
      if (std::string path = normal(line); path.starts_with(source_))
        graph_.readers_[path.substr(source_.size())];
      else if (seconds_.contains(path))
        needed_.insert(path);
    for (const std::string &target : targets)
      needed_.insert({normal(target), normal("bin/" + target)});
    read_discovered();
    read_generators();
    for (const std::string &output : needed_)
      if (!ids_.contains(output) && is_link(output, targets))
        graph_.link_seconds_ += seconds_[output];
    spread_through_generated_files();
  }

private:
  std::string ninja(const Strings &tool) const {
    Strings argv{"ninja", "-C", folder_, "-t"};
    argv.insert(argv.end(), tool.begin(), tool.end());
    ProcessResult result = run_process({argv}, {});
    return result.ending.succeeded() ? std::move(result.out) : "";
  }

  const std::string &normal(std::string_view path) {
    auto [known, is_new] = normal_.try_emplace(std::string(path));
    if (is_new) {
      if (path.size() > 1 && path.starts_with('\'') && path.ends_with('\''))
        path = path.substr(1, path.size() - 2);
      known->second = (folder_ / path).lexically_normal();
    }
    return known->second;
  }

  static bool is_link(const std::string &output, const Strings &targets) {
    return std::ranges::any_of(targets, [&](const fs::path &target) {
      return target.filename() == fs::path(output).filename();
    });
  }

  void read_log() {
    static const Pattern entry(R"(^(\d+)\t(\d+)\t\d+\t([^\t]+)\t)");
    std::string log = fs::exists(folder_ / ".ninja_log") ? read_file(folder_ / ".ninja_log") : "";
    for (std::string_view line : lines_of(log)) {
      double start = 0;
      double end = 0;
      if (std::string output; matches(line, entry, &start, &end, &output)) {
        double &seconds = seconds_[normal(output)];
        seconds = std::max(seconds, (end - start) / 1000);
      }
    }
  }

  size_t id_of(const std::string &output) {
    auto [known, is_new] = ids_.try_emplace(output, graph_.outputs_.size());
    if (is_new)
      graph_.outputs_.push_back({seconds_[output], output.ends_with(".o")});
    return known->second;
  }

  void add_edge(const std::string &input, size_t output) {
    if (input.starts_with(source_) && !input.starts_with(folder_.string() + "/")) {
      std::string path = input.substr(source_.size());
      graph_.readers_[path].push_back(output);
      graph_.source_folders_.insert(folder_of(path));
    } else if (seconds_.contains(input)) {
      generated_[input].push_back(output);
    }
  }

  void read_discovered() {
    static const Pattern heading(R"(^(\S.*): #deps (\d+))");
    std::string text = ninja({"deps"});
    std::optional<size_t> output;
    for (std::string_view line : lines_of(text)) {
      std::string name;
      double headers = 0;
      if (line.starts_with(' ')) {
        if (output)
          add_edge(normal(trim(line)), *output);
      } else if (matches(line, heading, &name, &headers) && needed_.contains(normal(name))) {
        output = id_of(normal(name));
        if (BuildGraph::Output &unit = graph_.outputs_[*output]; unit.compiled)
          unit.seconds = std::max(unit.seconds, headers * min_seconds_per_header);
      } else {
        output.reset();
      }
    }
  }

  /// The declared inputs of the generated files that sources include, such as TableGen's.
  void read_generators() {
    Strings query{"query"};
    for (const auto &[path, readers] : generated_)
      query.push_back(fs::path(path).lexically_relative(folder_));
    std::string text = query.size() > 1 ? ninja(query) : "";
    size_t output = 0;
    bool in_inputs = false;
    for (std::string_view line : lines_of(text)) {
      std::string_view item = trim(line);
      if (!line.starts_with(' '))
        output = id_of(normal(line.substr(0, line.size() - 1)));
      else if (!line.starts_with("    "))
        in_inputs = item.starts_with("input:");
      else if (in_inputs && !item.starts_with("||"))
        if (consume(item, "| "); normal(item).starts_with(source_))
          add_edge(normal(item), output);
    }
  }

  void spread_through_generated_files() {
    std::map<size_t, const std::vector<size_t> *> includers;
    for (const auto &[path, readers] : generated_)
      includers[id_of(path)] = &readers;
    for (auto &[path, outputs] : graph_.readers_)
      for (size_t output : std::vector(outputs))
        if (auto found = includers.find(output); found != includers.end())
          outputs.insert(outputs.end(), found->second->begin(), found->second->end());
  }

  BuildGraph &graph_;
  std::string source_;
  fs::path folder_;
  std::unordered_map<std::string, std::string> normal_;
  std::unordered_map<std::string, double> seconds_;
  std::unordered_map<std::string, size_t> ids_;
  std::set<std::string> needed_;
  std::map<std::string, std::vector<size_t>> generated_;
};

bool is_inert(std::string_view path, const Layout &layout) {
  static const Pattern buildable(R"((CMakeLists\.txt|\.cmake|\.in)$)");
  static const Pattern prose(R"(\.(md|rst)$)");
  const Suite *suite = suite_of(path, layout);
  if (suite == nullptr || suite->format == Suite::Format::gtest)
    return matches(path, prose);
  return !matches(path, buildable) &&
         std::ranges::none_of(words_of(suite->compiled), [&](const std::string &part) {
           return is_under(path, suite->tests_in(layout) + "/" + part);
         });
}

BuildGraph::BuildGraph(Layout layout, const fs::path &source, const fs::path &folder,
                       const Strings &targets)
    : layout_(std::move(layout)), has_runtimes_(has(targets, "runtimes")) {
  GraphReader(*this, source, folder).read(targets);
}

bool BuildGraph::reads(const std::string &path) const {
  if (readers_.contains(path))
    return true;
  // The runtimes have a build of their own, which this graph does not show.
  if (const Project *project = project_of(path, layout_);
      has_runtimes_ && (project == nullptr || project->is_runtime()))
    return !is_inert(path, layout_);
  // TableGen's includes are not always declared, so its files count wherever sources are read.
  return readers_.empty() ? !is_inert(path, layout_)
                          : path.ends_with(".td") && source_folders_.contains(folder_of(path));
}

Survey BuildGraph::survey(const std::vector<std::vector<Change>> &commits,
                          const std::function<bool(const std::string &)> &exists) const {
  Survey result{.seconds_per_probe = 1 + link_seconds_};
  std::vector<std::vector<size_t>> touched_by(outputs_.size());
  for (size_t commit = 0; commit < commits.size(); ++commit) {
    bool changes_tool = false;
    for (const Change &change : commits[commit]) {
      changes_tool = changes_tool || reads(change.path) ||
                     (!is_inert(change.path, layout_) &&
                      source_folders_.contains(folder_of(change.path)) && !exists(change.path));
      if (auto found = readers_.find(change.path); found != readers_.end())
        for (size_t output : found->second)
          if (touched_by[output].empty() || touched_by[output].back() != commit)
            touched_by[output].push_back(commit);
    }
    result.changes_tool.push_back(changes_tool);
  }
  std::map<std::pair<bool, std::vector<size_t>>, double> units;
  for (size_t output = 0; output < outputs_.size(); ++output)
    if (!touched_by[output].empty())
      units[{outputs_[output].compiled, touched_by[output]}] += outputs_[output].seconds;
  for (const auto &[key, seconds] : units)
    result.units.push_back({seconds, key.first, key.second});
  return result;
}

double BuildGraph::uncached_seconds() const {
  double seconds = link_seconds_;
  for (const Output &output : outputs_)
    if (!output.compiled)
      seconds += output.seconds;
  return seconds;
}

} // namespace culprit::bisect
