// A folder with an input and an output, for the tests of `culprit reduce`.
#pragma once

#include "culprit/core/pattern.hpp"
#include "support/project.hpp"

namespace culprit::testing {

inline Strings without_sse2(const std::string &tool = llvm_tool("llc")) {
  return {tool, "-mtriple=i386", "-mattr=-sse2", "@@", "-o", "/dev/null"};
}

struct Workbench {
  TempDir folder;
  fs::path input;
  fs::path output;

  explicit Workbench(std::string_view text = clflush_ir, const std::string &extension = ".ll")
      : input(folder / ("in" + extension)), output(folder / ("out" + extension)) {
    write_file(input, text);
  }

  Invocation reduce(const Strings &command, const Strings &flags = {}) const {
    return Invocation(Strings{"reduce", input, "-o", output} + flags +
                      (command.empty() ? command : Strings{"--"} + command));
  }
  std::string result() const { return read_file(output); }
  /// What the reduced command prints on the output.
  ProcessResult replay(const Invocation &done) const {
    Strings command = done.list("/command");
    std::ranges::replace(command, std::string("@@"), output.string());
    return run(command);
  }
  /// What the real lit says of the output, with the tools of `folder` first on the PATH.
  std::string lit_code(const fs::path &tools) const {
    write_file(folder / "lit.cfg",
               fmt::format("import lit.formats\nconfig.name = 'reduced'\nconfig.test_format = "
                           "lit.formats.ShTest()\n"
                           "config.suffixes = ['.ll', '.mir', "
                           "'.c']\nconfig.substitutions.append(('%clang', 'clang'))\n"
                           "config.available_features = {{'native', 'x86-registered-target'}}\n"
                           "config.environment['PATH'] = '{}:{}:/usr/bin:/bin'\n",
                           tools.string(), CULPRIT_LLVM_BIN));
    std::string code;
    matches(run({CULPRIT_LIT, output}).out, Pattern(R"((?m)^([A-Z]+): reduced)"), &code);
    return code;
  }
  /// An llc that first runs `script`, with the input file in $input.
  std::string wrapper(const std::string &script, const std::string &name = "wrapper") const {
    return write_script(folder / name, "for a; do case $a in *.ll) input=$a;; esac; done\n" +
                                           script + "\nexec " + llvm_tool("llc") + " \"$@\"");
  }
};

} // namespace culprit::testing
