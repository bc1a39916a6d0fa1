find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_support STATIC support/main.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC culprit::core Catch2::Catch2 rapidcheck)
target_compile_definitions(test_support PUBLIC
  CULPRIT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}" CULPRIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the tools that they run, so optimizing them only slows the build.
target_compile_options(test_support PUBLIC -O0)

# culprit_test(NAME SOURCES file... LIBRARIES library...): one test program, run by CTest.
function(culprit_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
add_subdirectory(intake)
