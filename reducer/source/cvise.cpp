#include "source/cvise.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/process.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace culprit::reducer::source {
namespace {

/// C-Vise runs this in a folder of its own for each candidate. It sends that folder's path through
/// one named pipe, and reads its exit status from another.
constexpr std::string_view interestingness_test = R"(#!/bin/sh
mkfifo answer && exec 3<>answer || exit 1
pwd >"$CULPRIT_CANDIDATES"
read -r status <&3
exit "$status"
)";

void answer(Engine &engine, const fs::path &candidate) {
  // C-Vise removes the folder of a candidate that it has given up on.
  Fd reply(open((candidate.parent_path() / "answer").c_str(), O_RDWR | O_CLOEXEC));
  Fd file(open(candidate.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  while (file && read_some(file.get(), text)) {
  }
  if (reply)
    write_all(reply.get(), file && engine.try_detour(text) ? "0\n" : "1\n");
}

} // namespace

void reduce_with_cvise(Engine &engine, const fs::path &cvise, const std::string &extension) {
  engine.announce("C-Vise");
  TempDir scratch;
  fs::path source = scratch / ("input" + extension);
  std::string before = engine.text();
  write_file(source, before);
  write_file(scratch / "test.sh", interestingness_test);
  fs::permissions(scratch / "test.sh", fs::perms::owner_all);
  if (mkfifo((scratch / "candidates").c_str(), 0600) != 0)
    throw Error("cannot make a named pipe in {}: {}", scratch.path().string(), last_error());
  Fd candidates = open_file(scratch / "candidates", O_RDWR);
  Fd null = open_file("/dev/null", O_RDONLY);
  Fd log = open_file(scratch / "log", O_WRONLY | O_CREAT);
  Child child({{cvise, "--n", "1", "--tidy", "--skip-key-off", "./test.sh", source.filename()},
               scratch.path(),
               {{"TMPDIR", scratch.path()}, {"CULPRIT_CANDIDATES", scratch / "candidates"}}},
              {null.get(), log.get(), log.get()}, {});
  const std::array fds{candidates.get(), child.ended_fd()};
  for (std::string folders; wait_readable(fds, std::nullopt) == 0U;) {
    read_some(candidates.get(), folders);
    for (size_t end = 0; (end = folders.find('\n')) != std::string::npos; folders.erase(0, end + 1))
      answer(engine, fs::path(folders.substr(0, end)) / source.filename());
  }
  if (Ending ending = child.wait(); !ending.succeeded())
    engine.note(fmt::format("C-Vise {}, so the source may not be minimal: {}", ending.describe(),
                            trim(last_lines(read_file(scratch / "log"), 1))));
  else
    engine.try_detour(read_file(source));
  engine.try_each({[&](const Stop *) { return before; }});
}

} // namespace culprit::reducer::source
