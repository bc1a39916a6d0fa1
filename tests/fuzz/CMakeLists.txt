option(CULPRIT_FUZZ "Build the libFuzzer targets, with ASan and UBSan everywhere (needs Clang)" OFF)

if(CULPRIT_FUZZ)
  # Every part links core, and so takes these from it.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(culprit_core PUBLIC ${sanitizers} -fsanitize=fuzzer-no-link -O1 -g)
  target_compile_definitions(culprit_core PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(culprit_core PUBLIC ${sanitizers})
endif()

# culprit_fuzzer(NAME library...): NAME.cpp as the fuzzer fuzz_NAME, and in every build as a test
# that replays the inputs in corpus/NAME.
function(culprit_fuzzer name)
  add_executable(replay_${name} ${name}.cpp replay.cpp)
  target_link_libraries(replay_${name} PRIVATE ${ARGN})
  target_include_directories(replay_${name} PRIVATE ${PROJECT_SOURCE_DIR}/reducer)
  add_test(NAME fuzz_${name} COMMAND replay_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  if(CULPRIT_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp entry.cpp)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
    target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/reducer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

culprit_fuzzer(report culprit::reports)
culprit_fuzzer(run_lines culprit::core)
culprit_fuzzer(splitter culprit::reducer)
