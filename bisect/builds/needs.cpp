#include "builds/needs.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "unit_test_source.hpp"

#include <sys/utsname.h>

namespace culprit::bisect {
namespace {

std::string host_back_end() {
  utsname host{};
  uname(&host);
  return back_end_of(host.machine);
}

class Needs {
public:
  Needs(const Repository &repository, const Id &tree)
      : repository_(repository), tree_(tree), layout_(Layout::of(repository, tree)),
        known_(repository.list(tree, fs::path(layout_.project) / "lib/Target")) {
    std::erase_if(known_, [](const std::string &name) { return contains(name, "."); });
  }

  BuildConfig for_output(const std::string &output, bool can_have_tests) {
    static const Pattern back_end(R"((?:^|/)Target/(\w+)/)");
    static const Pattern of_tests(R"((?:^|/)(?:unittests?|test)/)");
    enable(project_of_output(output));
    // A program or a library of any project goes to bin/ or lib/, and only its name tells.
    if (const Project *owner = owner_of(fs::path(output).filename()))
      enable(*owner);
    // Builders have the tests on. Some files, and some parts of others, are compiled only then.
    config_.tests = can_have_tests || matches(output, of_tests);
    for (const std::string &name : all_matches(output, back_end))
      add_back_end(name);
    config_.back_ends.clear();
    return config_;
  }

  BuildConfig for_test(const std::string &path, bool own_lit) {
    std::string text = repository_.read(tree_, path).value_or("");
    const Suite *suite = suite_of(path, layout_);
    if (suite != nullptr)
      enable(suite->project());
    bool is_unit = UnitTest::of(path).has_value();
    if (!own_lit && !is_unit) {
      config_.back_ends = back_ends_for(text, {});
      return config_;
    }
    config_.tests = true;
    add_back_ends_of(path, text, suite == suite_named("LLVM"));
    static const Pattern analyzer("(?i)analy[sz]|arcmt|objcmt|scan-build|extdef");
    config_.static_analyzer = is_unit || has(config_.projects, "clang-tools-extra") ||
                              !has(config_.projects, "clang") || matches(path, analyzer) ||
                              matches(text, analyzer);
    for (const auto &[file, code] : local_configurations(repository_, tree_, path))
      config_.static_analyzer = config_.static_analyzer || matches(code, analyzer);
    return config_;
  }

  BuildConfig for_input(const PinnedInput &input) {
    config_.back_ends = back_ends_for(input.text, input.command);
    for (const std::string &name :
         input.command.empty() ? programs_named_in(input.text) : Strings{input.command.front()})
      if (const Project *owner = owner_of(name))
        enable(*owner);
    return config_;
  }

  BuildConfig for_tools(const Strings &tools, const Strings &back_ends, bool own_lit) {
    for (const std::string &name : tools)
      if (const Project *owner = owner_of(name))
        enable(*owner);
    config_.tests = own_lit;
    config_.static_analyzer =
        !has(config_.projects, "clang") || has(config_.projects, "clang-tools-extra");
    if (known_.empty())
      config_.back_ends = back_ends;
    for (const std::string &name : known_.empty() ? Strings() : back_ends)
      if (!add_back_end(name))
        throw Error("the tree has no back end '{}'; give --target one of {}", name,
                    join(known_, ", "));
    if (!back_ends.empty() && own_lit)
      add_back_end(host_back_end());
    return config_;
  }

private:
  void enable(const Project &project) {
    config_.enable(project);
    std::erase_if(config_.projects, [&](const std::string &name) {
      return layout_.project.empty() || repository_.entry(tree_, name).id.empty();
    });
  }

  /// The project that makes a program or a library, going by its name; null for llvm.
  static const Project *owner_of(const std::string &file) {
    static const Pattern extra("(?i)^(?:lib)?(?:clangd|clang-?(?:tidy|query|doc|move|include|"
                               "apply|change|reorder|daemon)|modularize|pp-trace)");
    static const Pattern prefix("(?i)^(?:lib)?(?:llvm-?)?(clang|lldb|lld|mlir|flang|polly|bolt)");
    static const Pattern others("^(?:(?:lib)?(?:Fortran|FIR|HLFIR).*|bbc|tco|fir-opt)$");
    if (matches(file, extra))
      return project_named("clang-tools-extra");
    if (matches(file, others))
      return project_named("flang");
    if (std::string name; matches(file, prefix, &name))
      return project_named(lower(name));
    for (const Project &project : all_projects())
      if (has(project.program_names(), file))
        return &project;
    return nullptr;
  }

  /// Takes a back end's name, or an architecture or a feature that stands for it. Other words are
  /// passed over, and give false.
  bool add_back_end(const std::string &word) {
    auto found = std::ranges::find(known_, lower(word), lower);
    if (found == known_.end())
      found = std::ranges::find(known_, back_end_of(lower(word)));
    if (found == known_.end())
      return false;
    static const Pattern regular(R"(set\(LLVM_ALL_TARGETS([^)]*)\))");
    static const Pattern name(R"((\w+))");
    std::string lists =
        repository_.read(tree_, fs::path(layout_.project) / "CMakeLists.txt").value_or("");
    std::string names;
    bool is_regular = !matches(lists, regular, &names) || has(all_matches(names, name), *found);
    Strings &list = is_regular ? config_.back_ends : config_.experimental_back_ends;
    add_new(list, {*found});
    std::ranges::sort(list);
    return true;
  }

  void add_back_ends_of(const std::string &path, const std::string &text, bool uses_triples) {
    static const Pattern condition(R"((?:REQUIRES:|%if )(.*))");
    static const Pattern feature(R"((?:^|[\s,(&|])(\w+)(?:-registered-target)?(?:$|[\s,)&|]))");
    static const Pattern quoted(R"(["'](\w+)(?:-registered-target)?["'])");
    static const Pattern triple(
        R"re((?:-(?:m?triple|march|arch)[= ]+["']?|target triple = ")(\w+))re");
    Strings words;
    for (const std::string &line : all_matches(text, condition))
      add_new(words, all_matches(replace_all(replace_all(line, ",", " "), " ", "  "), feature));
    for (const auto &[file, code] : local_configurations(repository_, tree_, path))
      for (std::string_view line : lines_of(code))
        // No back end changes the answer to a question about the host, or the default triple.
        if (!contains(line, "host_") && !contains(line, "_triple"))
          add_new(words, all_matches(line, quoted));
    // A unit test skips itself, or just returns, if the back end that it looks up is missing.
    static const Pattern looked_up(
        R"re((?:LLVMInitialize|(?:Triple\w*|lookupTarget)[ (=]*\w*[ (=]*")(\w+?)(?:Target|[-"]))re");
    if (std::optional<UnitTest> unit = UnitTest::of(path))
      if (std::string file = UnitTestSource(repository_, *unit).file_in(tree_); !file.empty())
        add_new(words, all_matches(repository_.read(tree_, file).value_or(""), looked_up));
    // Clang emits IR for any triple without its back end, and lld's tests say what they require.
    if (uses_triples)
      add_new(words, all_matches(text, triple));
    for (const fs::path &folder : fs::path(path).parent_path())
      if ((uses_triples || UnitTest::of(path)) && has(known_, folder.string()))
        words.push_back(folder);
    // Without the host's back end the default triple is empty, and lit's features are not a
    // builder's.
    words.push_back(host_back_end());
    for (const std::string &word : words)
      add_back_end(word);
  }

  const Repository &repository_;
  const Id &tree_;
  Layout layout_;
  Strings known_; ///< the tree's back ends
  BuildConfig config_;
};

/// With the tests on, CMake asks for each project's folders of tests.
bool leaves_out_tests(const BuildSettings &settings) {
  static const Pattern needed(R"((?:^|/)(?:test/?$|unittests(?:/|$)))");
  return std::ranges::any_of(settings.exclude,
                             [](const std::string &path) { return matches(path, needed); });
}

} // namespace

bool runs_own_lit(const Repository &repository, const Id &tree, const BuildSettings &settings) {
  static const Pattern off("^(?i:off|false|no|0)$");
  fs::path project = Layout::of(repository, tree).project;
  // With its tests enabled, LLVM does not configure without these folders.
  auto is_left_out = [&](const fs::path &folder) {
    return std::ranges::any_of(settings.exclude, [&](const std::string &path) {
      return is_under(folder.native(), path) ||
             (is_under(path, folder.native()) && folder.filename() == "unittests");
    });
  };
  return !repository.entry(tree, project / "utils/llvm-lit").id.empty() &&
         !matches(cmake_value(settings.cmake_args, "LLVM_INCLUDE_TESTS").value_or(""), off) &&
         !is_left_out(project / "unittests") && !is_left_out(project / "utils/lit") &&
         !is_left_out("third-party/unittest");
}

std::vector<std::pair<std::string, std::string>>
local_configurations(const Repository &repository, const Id &tree, const std::string &test) {
  std::vector<std::pair<std::string, std::string>> found;
  fs::path folder;
  for (const fs::path &part : fs::path(test).parent_path().lexically_normal()) {
    folder /= part;
    for (const char *name : {"lit.local.cfg", "lit.local.cfg.py"})
      if (std::optional<std::string> text = repository.read(tree, folder / name))
        found.emplace_back(folder / name, std::move(*text));
  }
  return found;
}

Strings programs_named_in(std::string_view test_text) {
  static const Pattern run_line(R"((?:RUN:|DEFINE: *\S+ *=)(.*))");
  static const Pattern command(R"((?:^|\||&&|;|\(|%\{ ) *(?:(?:not|env|--crash|\w+=\S*) +)*)"
                               R"(%?([A-Za-z][\w.+-]*))");
  Strings programs;
  for (const std::string &line : all_matches(test_text, run_line)) {
    add_new(programs, all_matches(line, command));
    if (contains(line, " not "))
      add_new(programs, {"not"});
  }
  if (contains(test_text, "cxx-shared-library") || contains(test_text, "libcxx-used"))
    add_new(programs, {"llvm-readobj"});
  if (contains(test_text, "host-supports-jit"))
    add_new(programs, {"clang-repl", "mlir-cpu-runner", "mlir-runner"});
  return programs;
}

StoredNeeds needs_to_store(const Repository &repository, const Id &tree, const Strings &tools,
                           const Strings &back_ends, const BuildSettings &settings) {
  bool own_lit = runs_own_lit(repository, tree, settings);
  StoredNeeds needs{Needs(repository, tree).for_tools(tools, back_ends, own_lit)};
  std::ranges::transform(tools, std::back_inserter(needs.targets), target_of);
  add_new(needs.targets, {"FileCheck", "count", "not"});
  if (own_lit)
    add_new(needs.targets, words_of(suite_named("LLVM")->targets));
  return needs;
}

BuildConfig smallest_config(const Repository &repository, const Id &tree, const Subject &subject,
                            const BuildSettings &settings) {
  Needs needs(repository, tree);
  return std::visit(Overloaded{[&](const PinnedInput &input) { return needs.for_input(input); },
                               [&](const BuildOutput &output) {
                                 return needs.for_output(output.target,
                                                         runs_own_lit(repository, tree, settings) &&
                                                             !leaves_out_tests(settings));
                               },
                               [&](const LitTest &test) {
                                 return needs.for_test(test.path,
                                                       runs_own_lit(repository, tree, settings));
                               }},
                    subject);
}

} // namespace culprit::bisect
