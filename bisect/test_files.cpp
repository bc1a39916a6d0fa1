#include "test_files.hpp"

#include "culprit/bisect/suite.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::bisect {
namespace {

std::string suite_folder_of(const std::string &test, const Layout &layout) {
  const Suite *suite = suite_of(test, layout);
  return suite != nullptr ? suite->tests_in(layout) : layout.tests;
}

} // namespace

Strings files_of_test(const Repository &repository, const Id &tree, const std::string &test) {
  static const Pattern beside(R"(%/?[Sp]/([^\s'"|<>,]+))");
  std::string suite = suite_folder_of(test, Layout::of(repository, tree));
  Strings paths{test};
  std::string text = repository.read(tree, test).value_or("");
  for (const std::string &name : all_matches(text, beside))
    if (std::string path = (fs::path(test).parent_path() / name).lexically_normal();
        is_under(path, suite) && path != suite && !path.ends_with('/'))
      add_new(paths, {path});
  for (fs::path folder = fs::path(test).parent_path(); is_under(folder.native(), suite);
       folder = folder.parent_path())
    add_new(paths, {folder / "lit.local.cfg", folder / "lit.local.cfg.py"});
  return paths;
}

Strings suite_configuration_of(const std::string &test, const Layout &layout) {
  fs::path folder = suite_folder_of(test, layout);
  return {folder / "lit.cfg.py", folder / "lit.cfg"};
}

Strings xfails_of(std::string_view test_text) {
  static const Pattern xfail(R"(XFAIL:\s*(.*\S))");
  return all_matches(test_text, xfail);
}

bool is_test_file(const std::string &path, std::string_view text, const Layout &layout) {
  static const Pattern without_run_lines(R"(\.(?:pass|verify)\.cpp$|/Test\w+\.py$)");
  const Suite *suite = suite_of(path, layout);
  return suite != nullptr && suite->format == Suite::Format::lit && !contains(path, "/Inputs/") &&
         !fs::path(path).filename().string().starts_with("lit.") &&
         (contains(text, "RUN:") || matches(path, without_run_lines));
}

std::string source_of_output(const Repository &repository, const Id &tree,
                             const std::string &output) {
  static const Pattern object(R"(^(.*?)CMakeFiles/[^/]+\.dir/(.*)\.o$)");
  std::string folder;
  std::string file;
  if (!matches(output, object, &folder, &file))
    return "";
  const Project &project = project_of_output(output);
  fs::path root = Layout::of(repository, tree).project.empty() ? "" : project.name;
  // CMake writes `__` for each step out of the target's folder.
  std::string source = (root / fs::path(folder.substr(project.build.size())).relative_path() /
                        replace_all(file, "__/", "../"))
                           .lexically_normal();
  return source.starts_with("..") || repository.entry(tree, source).id.empty() ? "" : source;
}

} // namespace culprit::bisect
