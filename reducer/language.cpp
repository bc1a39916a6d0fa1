#include "language.hpp"

#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "ir/module.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {

const Language assembly_language{
    "assembly", ".s", "#", [](std::string_view text) { return Cost{.bytes = text.size()}; },
    [](Engine &engine, const Clues &) {
      engine.run({line_pass(engine, [](std::string_view) { return true; })});
    }};

bool is_ir_extension(const fs::path &file) {
  return file.extension() == ".ll" || file.extension() == ".bc";
}

bool is_source_extension(const fs::path &file) {
  static const Pattern source(R"(^\.(c|C|cc|cpp|cxx|c\+\+|h|hpp|i|ii|m|mm|cl|cu|hip|hlsl)$)");
  return matches(file.extension().native(), source);
}

bool holds_ir(std::string_view text) {
  static const Pattern definition(R"((?m)^\s*(define\s[^@;{]*@|@\S+ = ))");
  return matches(text, definition);
}

bool holds_mir(std::string_view text) {
  static const Pattern body(R"((?m)^body: *\|)");
  return contains(text, "body:") && matches(text, body);
}

const Language &language_of(const fs::path &file, std::string_view data, const Strings &command) {
  if (is_bitcode(data))
    return ir_language;
  if (is_source_extension(file))
    return source_language;
  if (file.extension() == ".s" || file.extension() == ".S")
    return assembly_language;
  if (file.extension() == ".mir" || holds_mir(data))
    return mir_language;
  return is_c_compiler(command) && !is_ir_extension(file) && !holds_ir(data) ? source_language
                                                                             : ir_language;
}

std::string extension_for(const Language &language, const fs::path &file) {
  return is_source_extension(file) || file.extension() == ".S" ? file.extension().string()
                                                               : std::string(language.extension);
}

fs::path tool_beside(const fs::path &tool, std::string_view name) {
  fs::path twin = fs::weakly_canonical(tool).parent_path() / name;
  return is_program(twin) ? twin : fs::path();
}

} // namespace culprit::reducer
