// What the reducer needs of each language that it takes.
#pragma once

#include "culprit/core/run.hpp"
#include "search/clues.hpp"
#include "search/engine.hpp"

namespace culprit::reducer {

struct Language {
  std::string_view name;
  std::string_view extension; ///< the usual one
  std::string_view comment;   ///< begins a lit directive
  Measure cost;
  /// Reduces the engine's text as far as possible.
  void (*shrink)(Engine &, const Clues &);
  /// Commands that pass only on valid text, the strictest first. They are needed where invalid text
  /// could make `command` fail as it did in `run`.
  std::vector<Strings> (*validators)(const Strings &command, const Failed &run) = nullptr;
  /// Drops the selected functions of a test with their checks, but never the one called `kept`.
  std::string (*cut_functions)(const std::string &test, const std::string &kept,
                               Selection &) = nullptr;
};

extern const Language ir_language;
extern const Language mir_language;
extern const Language assembly_language;
extern const Language source_language; ///< C, C++ and their dialects

bool is_ir_extension(const fs::path &file);
bool is_source_extension(const fs::path &file);
bool holds_ir(std::string_view text);
bool holds_mir(std::string_view text);
/// Goes by the file's extension, and else by its contents and by the command that reads it.
const Language &language_of(const fs::path &file, std::string_view data, const Strings &command);
/// The extension with which tools take the contents of `file` for the language.
std::string extension_for(const Language &language, const fs::path &file);

/// The program called `name` in the folder of `tool`; empty if there is none.
fs::path tool_beside(const fs::path &tool, std::string_view name);

} // namespace culprit::reducer
