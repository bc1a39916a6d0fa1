#include "builds/stand_ins.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

constexpr std::string_view heading = "#!/bin/sh\n# Culprit has not built this program.\n";

fs::path home_in(const fs::path &build) { return build / "culprit-stand-ins"; }

/// It has its name in it, as a test may start it through a link.
void write_stand_in(const fs::path &file, const fs::path &calls) {
  write_file(file, fmt::format("{}echo \"${{CULPRIT_LIT_IS_LOADING:-0}}\" {} >>{}\nexit 127\n",
                               heading, shell_line({file.filename()}), shell_line({calls})));
  fs::permissions(file, fs::perms::owner_all);
}

bool is_stand_in(const fs::path &file) {
  constexpr std::uintmax_t largest = 8192;
  return fs::is_regular_file(fs::symlink_status(file)) && fs::file_size(file) < largest &&
         read_file(file).starts_with(heading);
}

} // namespace

StandIns::StandIns(fs::path build, const Strings &in_build, const Strings &on_path)
    : build_(std::move(build)) {
  remove_stand_ins(build_);
  fs::path home = home_in(build_);
  fs::create_directories(home / "aside");
  fs::create_directories(home / "new");
  write_file(home / "names", join(in_build, "\n"));
  write_file(home / "calls", "");
  for (const std::string &name : on_path)
    write_stand_in(folder() / name, home / "calls");
  for (const std::string &name : in_build) {
    fs::path program = build_ / "bin" / name;
    if (fs::exists(fs::symlink_status(program)))
      fs::rename(program, home / "aside" / name);
    // By a rename, so that bin/ never holds half of one.
    write_stand_in(home / "new" / name, home / "calls");
    fs::rename(home / "new" / name, program);
  }
}

StandIns::~StandIns() {
  try {
    remove_stand_ins(build_);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the next use tries again
  }
}

fs::path StandIns::folder() const { return home_in(build_) / "path"; }

StandIns::Calls StandIns::calls() const {
  Calls calls;
  std::string text = read_file(home_in(build_) / "calls");
  for (std::string_view line : lines_of(text))
    if (line.size() > 2)
      add_new(line.starts_with('1') ? calls.by_configuration : calls.by_test,
              {std::string(line.substr(2))});
  return calls;
}

void remove_stand_ins(const fs::path &build) {
  fs::path home = home_in(build);
  std::string names = fs::exists(home / "names") ? read_file(home / "names") : "";
  for (std::string_view name : lines_of(names)) {
    if (fs::path program = build / "bin" / name; is_stand_in(program))
      fs::remove(program);
    if (fs::exists(fs::symlink_status(home / "aside" / name)))
      fs::rename(home / "aside" / name, build / "bin" / name);
  }
  fs::remove_all(home);
}

} // namespace culprit::bisect
