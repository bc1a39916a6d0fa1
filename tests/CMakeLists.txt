find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
# Debian's LLVM 19 keeps lit apart from its other tools.
find_program(CULPRIT_LIT NAMES lit lit.py llvm-lit NAMES_PER_DIR
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit)

add_library(test_support STATIC support/main.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC culprit::core Catch2::Catch2 rapidcheck)
target_compile_definitions(test_support PUBLIC CULPRIT_LIT="${CULPRIT_LIT}"
  CULPRIT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}" CULPRIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the tools that they run, so optimizing them only slows the build.
target_compile_options(test_support PUBLIC -O0)
culprit_precompile(test_support)

# culprit_test(NAME SOURCES file... LIBRARIES library...): one test program, run by CTest.
function(culprit_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support ${arg_LIBRARIES})
  culprit_precompile(${name}_test REUSE_FROM test_support)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

culprit_test(core SOURCES core/lit_test.cpp core/process_test.cpp core/signature_test.cpp)
# It replaces operator new, as the sanitizers do.
if(NOT CULPRIT_SANITIZE)
  culprit_test(fork SOURCES core/fork_test.cpp)
endif()
culprit_test(search SOURCES bisect/planner_test.cpp bisect/simulation_test.cpp bisect/stored_test.cpp
  LIBRARIES culprit::bisect)
target_include_directories(search_test PRIVATE ${PROJECT_SOURCE_DIR}/bisect)
culprit_test(net SOURCES daemon/net_test.cpp LIBRARIES culprit::net)
culprit_test(publish SOURCES daemon/audience_test.cpp triage/markdown_test.cpp LIBRARIES culprit::publish)
culprit_test(store SOURCES daemon/case_life_test.cpp daemon/store_test.cpp LIBRARIES culprit::store)
culprit_test(reducer SOURCES reducer/interpreter_test.cpp reducer/mir_test.cpp reducer/passes_test.cpp
  reducer/quoted_test.cpp reducer/runner_test.cpp reducer/sweep_test.cpp
  LIBRARIES culprit::reducer)
target_include_directories(reducer_test PRIVATE ${PROJECT_SOURCE_DIR}/reducer)
target_compile_definitions(reducer_test PRIVATE
  CULPRIT_FORK_SERVER="$<TARGET_FILE:culprit_fork_server>")

add_library(model STATIC model/history.cpp model/repository.cpp model/simulation.cpp model/truth.cpp)
target_include_directories(model PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(model PUBLIC culprit::publish)
target_compile_definitions(model PUBLIC
  $<TARGET_PROPERTY:test_support,INTERFACE_COMPILE_DEFINITIONS>)
culprit_test(advice SOURCES bisect/advice_test.cpp LIBRARIES model)
add_executable(histories bench/histories.cpp)
target_link_libraries(histories PRIVATE model)
target_compile_definitions(histories PRIVATE CULPRIT_PROGRAM="$<TARGET_FILE:culprit>")
add_dependencies(histories culprit)

foreach(name predict suites)
  add_executable(${name} bench/${name}.cpp)
  target_link_libraries(${name} PRIVATE culprit::bisect)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/bisect)
  target_compile_definitions(${name} PRIVATE CULPRIT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
  target_compile_options(${name} PRIVATE -O1)
endforeach()

add_library(e2e_support STATIC support/culprit.cpp support/project.cpp)
target_link_libraries(e2e_support PUBLIC test_support PRIVATE Boost::json)
target_compile_definitions(e2e_support PUBLIC CULPRIT_PROGRAM="$<TARGET_FILE:culprit>")
add_dependencies(e2e_support culprit)
foreach(name verdicts advice identity bisect reduce reduce_languages reduce_results)
  culprit_test(e2e_${name} SOURCES e2e/${name}_test.cpp LIBRARIES e2e_support)
endforeach()
set_tests_properties(e2e_verdicts e2e_advice PROPERTIES COST 300)
culprit_test(track_record SOURCES triage/track_record_test.cpp
  LIBRARIES e2e_support culprit::triage)
add_subdirectory(reports)
add_subdirectory(daemon)
