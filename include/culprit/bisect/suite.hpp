// The projects of llvm-project and their lit suites. Each is a row of a table in bisect/suite.cpp.
#pragma once

#include "culprit/bisect/subject.hpp"

#include <span>

namespace culprit::bisect {

/// A list in these rows is words with spaces between them.
struct Project {
  std::string_view name;       ///< as CMake takes it, which is also its folder
  std::string_view build;      ///< its folder in a build
  std::string_view depends_on; ///< the projects that have to be enabled with it, but llvm
  /// Its best known programs. `NAME=TARGET` is one that building another target makes.
  std::string_view programs;

  Strings program_names() const;
  /// A runtime is built by the new Clang, in a CMake build within the main one.
  bool is_runtime() const { return build.starts_with("runtimes/"); }
};

struct Suite {
  enum class Format : std::uint8_t { lit, gtest };

  std::string_view name;    ///< lit's name for it, as a shell pattern
  std::string_view tests;   ///< its folder in llvm-project
  std::string_view targets; ///< what all of its tests need built, as far as the tree has it
  Format format = Format::lit;
  std::string_view compiled; ///< the paths below `tests` that hold sources of the build

  const Project &project() const;
  /// Its folder in a tree, which may have LLVM at its root.
  std::string tests_in(const Layout &layout) const;
  /// Its folder in a build, which has the site configuration or the GoogleTest programs.
  std::string build_folder() const;
};

std::span<const Project> all_projects();
const Project *project_named(std::string_view name);
/// The project that a path of the tree belongs to; null for the likes of `cmake/`.
const Project *project_of(std::string_view path, const Layout &layout);
/// The project whose part of the build an output of Ninja's is in.
const Project &project_of_output(std::string_view output);

/// The target that makes a program: `lld` for `ld.lld`, and for most the program's own name.
std::string target_of(const std::string &program);

/// Null if the name is not known. An empty name stands for `LLVM`.
const Suite *suite_named(const std::string &name);
/// The suite whose folder holds a path of the tree; null if there is none.
const Suite *suite_of(std::string_view path, const Layout &layout);

/// A case of a GoogleTest program.
struct UnitTest {
  std::string folder;  ///< of its sources
  std::string program; ///< the name of the file
  std::string name;    ///< `Suite/Case`, as lit writes it; empty for the whole program

  /// Reads a LitTest's path, `FOLDER/./PROGRAM/NAME`. Nothing if it is the path of a file.
  static std::optional<UnitTest> of(std::string_view path);
  std::string path() const;
  /// The program as an output of Ninja's.
  std::string output(const Suite &suite, const Layout &layout) const;
  /// The value of `--gtest_filter`.
  std::string filter() const;
};

} // namespace culprit::bisect
