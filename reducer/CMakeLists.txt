add_library(culprit_fork_server MODULE fork_server/preload.cpp)
set_target_properties(culprit_fork_server PROPERTIES
  OUTPUT_NAME culprit-fork-server LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It is loaded into other programs, which must not get a sanitizer's runtime or ours for C++.
target_compile_options(culprit_fork_server PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(culprit_fork_server PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(culprit_fork_server PRIVATE ${CMAKE_DL_LIBS})

culprit_library(reducer
  ir/editor.cpp ir/guesses.cpp ir/ir_language.cpp ir/ir_reducer.cpp ir/module.cpp
  passes/attributes.cpp passes/blocks.cpp passes/branches.cpp passes/flags.cpp passes/functions.cpp
  passes/globals.cpp passes/inline_asm.cpp passes/instructions.cpp passes/metadata.cpp
  passes/names.cpp passes/operands.cpp passes/signatures.cpp passes/simplifications.cpp
  interpreter/arithmetic.cpp interpreter/interpreter.cpp interpreter/library.cpp
  interpreter/memory.cpp
  wrong_code/guilty_pass.cpp wrong_code/program_judge.cpp wrong_code/program_passes.cpp
  wrong_code/wrong_code_reduction.cpp
  failure_reduction.cpp language.cpp mismatch_reduction.cpp reducer.cpp script_reduction.cpp
  session.cpp
  command/command_reducer.cpp command/pipeline.cpp
  fork_server/runner.cpp
  inputs/clang_crash.cpp inputs/quoted.cpp inputs/quoted_commands.cpp
  judges/difference.cpp judges/failure_judge.cpp
  lit_test/checks.cpp lit_test/lit_test.cpp lit_test/usual_names.cpp
  mir/block_passes.cpp mir/detail_passes.cpp mir/document.cpp mir/edits.cpp
  mir/instruction_passes.cpp mir/mir_language.cpp
  passes/passes.cpp
  search/cost.cpp search/engine.cpp search/sweep.cpp
  source/compiler.cpp source/cvise.cpp source/passes.cpp source/source_language.cpp source/tokens.cpp
  text/body_passes.cpp text/decoration_passes.cpp text/document.cpp text/draft.cpp
  text/entity_passes.cpp text/narrowing.cpp text/syntax.cpp text/text_reducer.cpp)
target_include_directories(culprit_reducer SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(culprit_reducer PRIVATE LLVM_RELEASE="${LLVM_VERSION_MAJOR}")

# Static components start in a quarter of the time that the shared library takes.
llvm_map_components_to_libnames(llvm_libraries
  Analysis AsmParser BitReader BitWriter Core TransformUtils)
target_link_libraries(culprit_reducer PUBLIC culprit::core PRIVATE ${llvm_libraries})
