#include "culprit/bisect/suite.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <array>

namespace culprit::bisect {
namespace {

// The first has the top of the build folder.
constexpr auto projects = std::to_array<Project>({
    {"llvm", ""},
    {"clang", "tools/clang", "", "clang clang++=clang clang-cl=clang clang-cpp=clang"},
    {"clang-tools-extra", "tools/clang/tools/extra", "clang", "clang-tidy clangd"},
    {"lld", "tools/lld", "", "lld ld.lld=lld ld64.lld=lld lld-link=lld wasm-ld=lld"},
    {"mlir", "tools/mlir", "", "mlir-opt mlir-translate"},
    {"flang", "tools/flang", "clang mlir", "flang flang-new"},
    {"polly", "tools/polly"},
    {"bolt", "tools/bolt", "clang lld", "llvm-bolt"},
    {"lldb", "tools/lldb", "clang lld", "lldb"},
    {"cross-project-tests", "projects/cross-project-tests", "clang lld"},
    {"compiler-rt", "runtimes/runtimes-bins/compiler-rt", "clang"},
    {"libunwind", "runtimes/runtimes-bins/libunwind", "clang libcxx libcxxabi"},
    {"libcxxabi", "runtimes/runtimes-bins/libcxxabi", "clang libcxx libunwind"},
    {"libcxx", "runtimes/runtimes-bins/libcxx", "clang libcxxabi libunwind"},
    {"openmp", "runtimes/runtimes-bins/openmp", "clang"},
    {"flang-rt", "runtimes/runtimes-bins/flang-rt", "clang mlir flang"},
});

constexpr Suite::Format lit = Suite::Format::lit;
constexpr Suite::Format gtest = Suite::Format::gtest;

// The outer build has no finer targets for what a runtime's tests need.
constexpr std::string_view runtimes = "runtimes runtimes-test-depends";

constexpr auto suites = std::to_array<Suite>({
    {"LLVM", "llvm/test", "llvm-config"},
    {"LLVM-Unit", "llvm/unittests", "", gtest},
    {"Clang", "clang/test", "llvm-config clang"},
    {"Clang-Unit", "clang/unittests", "", gtest},
    {"Clang Tools", "clang-tools-extra/test", "clang-resource-headers", lit,
     "clang-tidy/CTTestTidyModule.cpp"},
    {"Extra Tools Unit Tests", "clang-tools-extra/unittests", "clang-resource-headers", gtest},
    {"Clangd", "clang-tools-extra/clangd/test", "llvm-config clang-resource-headers"},
    {"Clangd Unit Tests", "clang-tools-extra/clangd/unittests", "", gtest},
    {"ClangPseudo", "clang-tools-extra/pseudo/test"},
    {"ClangIncludeCleaner", "clang-tools-extra/include-cleaner/test"},
    {"clangIncludeCleaner Unit Tests", "clang-tools-extra/include-cleaner/unittests", "", gtest},
    {"lld", "lld/test", "llvm-config lld"},
    {"LLD-Unit", "lld/unittests", "", gtest},
    {"MLIR", "mlir/test", "MLIRPythonModules MLIRPythonTestModules", lit,
     "lib CAPI python/lib python/python_test_ops.td mlir-spirv-cpu-runner"},
    {"MLIR-Unit", "mlir/unittests", "", gtest},
    {"Flang", "flang/test", "llvm-config module_files FortranRuntime FortranDecimal", lit, "lib"},
    {"flang-Unit", "flang/unittests", "", gtest},
    {"Polly", "polly/test", "llvm-config"},
    {"Polly-Unit", "polly/unittests", "", gtest},
    {"BOLT", "bolt/test", "llvm-config clang lld bolt_rt"},
    {"BOLT-Unit", "bolt/unittests", "", gtest},
    {"lldb-shell", "lldb/test/Shell", "llvm-config clang lld lldb lldb-server"},
    {"lldb-api", "lldb/test/API", "llvm-config clang lld lldb lldb-server lldb-python"},
    {"lldb-unit", "lldb/unittests", "", gtest},
    {"cross-project-tests", "cross-project-tests", "llvm-config clang", lit,
     "debuginfo-tests/llvm-prettyprinters"},
    {"*libc++abi*", "libcxxabi/test", runtimes},
    {"*libc++*", "libcxx/test", runtimes},
    {"*libunwind*", "libunwind/test", runtimes},
    {"libomp", "openmp/runtime/test", runtimes},
    {"flang-rt", "flang-rt/test", runtimes},
    {"AddressSanitizer-*-*", "compiler-rt/test/asan", runtimes},
    {"cfi-*", "compiler-rt/test/cfi", runtimes},
    {"DataFlowSanitizer-*", "compiler-rt/test/dfsan", runtimes},
    {"GWP-ASan*", "compiler-rt/test/gwp_asan", runtimes},
    {"HWAddressSanitizer-[a-z]*", "compiler-rt/test/hwasan", runtimes},
    {"LeakSanitizer-*-*", "compiler-rt/test/lsan", runtimes},
    {"libFuzzer-*", "compiler-rt/test/fuzzer", runtimes},
    {"MemorySanitizer-[!U]*", "compiler-rt/test/msan", runtimes},
    {"MemProfiler-*-*", "compiler-rt/test/memprof", runtimes},
    {"ORC-*-*", "compiler-rt/test/orc", runtimes},
    {"Profile-*", "compiler-rt/test/profile", runtimes},
    {"RTSAN*", "compiler-rt/test/rtsan", runtimes},
    {"SafeStack*", "compiler-rt/test/safestack", runtimes},
    {"SanitizerCommon-*-*", "compiler-rt/test/sanitizer_common", runtimes},
    {"ThreadSanitizer-[a-z]*", "compiler-rt/test/tsan", runtimes},
    {"UBSan-Minimal-*", "compiler-rt/test/ubsan_minimal", runtimes},
    {"UBSan-*", "compiler-rt/test/ubsan", runtimes},
    {"XRay-*-*", "compiler-rt/test/xray", runtimes},
});

constexpr std::string_view before_program = "/./";

std::string_view top_folder(std::string_view path) { return path.substr(0, path.find('/')); }

} // namespace

std::span<const Project> all_projects() { return projects; }

const Project *project_named(std::string_view name) {
  const auto *found = std::ranges::find(projects, name, &Project::name);
  return found != projects.end() ? found : nullptr;
}

const Project *project_of(std::string_view path, const Layout &layout) {
  return layout.project.empty() ? projects.data() : project_named(top_folder(path));
}

const Project &project_of_output(std::string_view output) {
  const Project *best = projects.data();
  for (const Project &project : projects)
    if (project.build.size() > best->build.size() && is_under(output, project.build))
      best = &project;
  return *best;
}

Strings Project::program_names() const {
  Strings names = words_of(programs);
  for (std::string &entry : names)
    entry.erase(std::min(entry.find('='), entry.size()));
  return names;
}

std::string target_of(const std::string &program) {
  for (const Project &project : projects)
    for (const std::string &entry : words_of(project.programs))
      if (entry.starts_with(program + "="))
        return entry.substr(program.size() + 1);
  return program;
}

const Project &Suite::project() const { return *project_named(top_folder(tests)); }

std::string Suite::tests_in(const Layout &layout) const {
  std::string_view folder = tests;
  if (layout.project.empty())
    consume(folder, "llvm/");
  return std::string(folder);
}

std::string Suite::build_folder() const {
  std::string folder = std::string(project().build).append(tests.substr(project().name.size()));
  return folder.starts_with('/') ? folder.substr(1) : folder;
}

const Suite *suite_named(const std::string &name) {
  if (name.empty())
    return suites.data();
  const auto *found = std::ranges::find_if(suites, [&](const Suite &suite) {
    return fnmatch(std::string(suite.name).c_str(), name.c_str(), 0) == 0;
  });
  return found != suites.end() ? found : nullptr;
}

const Suite *suite_of(std::string_view path, const Layout &layout) {
  std::string in_monorepo = (layout.project.empty() ? "llvm/" : "") + std::string(path);
  const auto *found = std::ranges::find_if(
      suites, [&](const Suite &suite) { return is_under(in_monorepo, suite.tests); });
  return found != suites.end() ? found : nullptr;
}

std::optional<UnitTest> UnitTest::of(std::string_view path) {
  size_t at = path.find(before_program);
  if (at == std::string_view::npos)
    return std::nullopt;
  std::string_view rest = path.substr(at + before_program.size());
  std::string_view program = top_folder(rest);
  return UnitTest{std::string(path.substr(0, at)), std::string(program),
                  std::string(rest.substr(std::min(rest.size(), program.size() + 1)))};
}

std::string UnitTest::path() const {
  return fmt::format("{}{}{}{}{}", folder, before_program, program, name.empty() ? "" : "/", name);
}

std::string UnitTest::output(const Suite &suite, const Layout &layout) const {
  return fmt::format("{}{}/{}", suite.build_folder(), folder.substr(suite.tests_in(layout).size()),
                     program);
}

// lit writes a slash for the dot, and the names of parameterized cases have slashes of their own.
std::string UnitTest::filter() const {
  return name.empty() ? "*"
                      : replace_all(name, "/", std::ranges::count(name, '/') == 1 ? "." : "?");
}

} // namespace culprit::bisect
