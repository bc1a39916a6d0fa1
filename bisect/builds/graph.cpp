#include "builds/graph.hpp"

#include "culprit/bisect/suite.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::bisect {
namespace {

/// An object that has only ever been a ccache hit here is priced by the number of its headers.
constexpr double seconds_per_hit = 0.015;
constexpr double fastest_compilation = 0.15;
constexpr double seconds_per_header = 0.003;
/// What a file of LLVM's spends in the headers that would be precompiled.
constexpr double seconds_in_common_headers = 2;
/// Checking out, and Ninja's own start.
constexpr double seconds_per_build = 2;

std::string folder_of(const std::string &path) { return fs::path(path).parent_path(); }

} // namespace

/// Joins the inputs that Ninja knows, declared and discovered, with the times of the outputs.
class GraphReader {
public:
  GraphReader(BuildGraph &graph, const fs::path &source, const fs::path &folder)
      : graph_(graph), source_(fs::absolute(source).lexically_normal().string() + "/"),
        folder_(fs::absolute(folder).lexically_normal()) {}

  void read(const Strings &targets, const WorkTimes &times) {
    for (const auto &[output, seconds] : times)
      seconds_[normal(output)] = seconds;
    Strings query{"inputs", "build.ninja"};
    query.insert(query.end(), targets.begin(), targets.end());
    std::string declared = ninja(query);
    if (declared.empty())
      return; // before Ninja 1.11
    for (std::string_view line : lines_of(declared))
      if (std::string path = normal(line); path.starts_with(source_))
        graph_.readers_[path.substr(source_.size())];
      else if (is_under(path, folder_.native()))
        needed_.insert(path);
    for (const std::string &target : targets)
      needed_.insert({normal(target), normal("bin/" + target)});
    read_discovered();
    read_generators();
    for (const std::string &output : needed_)
      if (!ids_.contains(output) && is_link(output, targets))
        graph_.link_seconds_ += seconds_[output];
    spread_through_generated_files();
    spread_through_generators();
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

  size_t id_of(const std::string &output) {
    auto [known, is_new] = ids_.try_emplace(output, graph_.outputs_.size());
    // Older trees have TableGen write a temporary file, and copy that if it differs.
    if (auto first_step = seconds_.find(output + ".tmp"); is_new)
      graph_.outputs_.push_back({(seconds_.contains(output) ? seconds_.at(output) : 0) +
                                     (first_step != seconds_.end() ? first_step->second : 0),
                                 output.ends_with(".o"),
                                 output.ends_with(".o") || output.ends_with(".inc")});
    return known->second;
  }

  void add_edge(const std::string &input, size_t output) {
    if (input.starts_with(source_) && !input.starts_with(folder_.string() + "/")) {
      std::string path = input.substr(source_.size());
      graph_.readers_[path].push_back(output);
      graph_.source_folders_.insert(folder_of(path));
    } else if (seconds_.contains(input) || needed_.contains(input)) {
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
        if (BuildGraph::Output &unit = graph_.outputs_[*output];
            unit.compiled && unit.seconds < fastest_compilation)
          unit.seconds = headers * seconds_per_header;
      } else {
        output.reset();
      }
    }
  }

  /// Ninja does not keep what a rule with a `depfile` and no `deps` has read, as TableGen's are in
  /// older trees. The file itself stays.
  void read_depfile(const std::string &output) {
    if (!fs::exists(output + ".d"))
      return;
    std::string rule = replace_all(read_file(output + ".d"), "\\\n", " ");
    for (const std::string &input : words_of(trim(rule.substr(rule.find(':') + 1))))
      if (normal(input).starts_with(source_))
        add_edge(normal(input), id_of(output));
  }

  /// The inputs of the generated files that sources include, such as TableGen's.
  void read_generators() {
    Strings query{"query"};
    for (const auto &[path, readers] : generated_) {
      query.push_back(fs::path(path).lexically_relative(folder_));
      read_depfile(path);
    }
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
        add_input_of_generated(item, output);
    }
  }

  void add_input_of_generated(std::string_view input, size_t output) {
    consume(input, "| ");
    if (input.starts_with("bin/"))
      made_by_[std::string(input)].push_back(output);
    else if (normal(input).starts_with(source_))
      add_edge(normal(input), output);
  }

  /// A change to a generator runs it again. What it writes seldom changes, so it ends there.
  void spread_through_generators() {
    for (const auto &[program, made] : made_by_) {
      std::set<size_t> objects;
      for (std::string text = ninja({"inputs", program}); std::string_view line : lines_of(text))
        if (auto known = ids_.find(normal(line)); known != ids_.end() && line.ends_with(".o"))
          objects.insert(known->second);
      for (auto &[path, outputs] : graph_.readers_)
        if (std::ranges::any_of(outputs, [&](size_t output) { return objects.contains(output); }))
          outputs.insert(outputs.end(), made.begin(), made.end());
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
  std::map<std::string, std::vector<size_t>> made_by_; ///< the generated files, by their program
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
                       const Strings &targets, const WorkTimes &times, bool precompiles)
    : layout_(std::move(layout)), has_runtimes_(has(targets, "runtimes")),
      precompiles_(precompiles && fs::exists(source / layout_.project / "include/llvm/ADT")) {
  GraphReader(*this, source, folder).read(targets, times);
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
  Survey result{.seconds_per_probe = seconds_per_build + link_seconds_,
                .seconds_per_hit = seconds_per_hit,
                .seconds_per_early_file = precompiles_ ? seconds_in_common_headers : 0};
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
  std::map<std::pair<bool, std::vector<size_t>>, WorkUnit> units;
  for (size_t output = 0; output < outputs_.size(); ++output)
    if (const auto &[seconds, compiled, cacheable] = outputs_[output];
        !touched_by[output].empty()) {
      WorkUnit &unit = units[{cacheable, touched_by[output]}];
      unit.seconds += seconds;
      unit.files += compiled ? 1 : 0;
    }
  for (const auto &[key, unit] : units)
    result.units.push_back({unit.seconds, key.first, key.second, unit.files});
  return result;
}

} // namespace culprit::bisect
