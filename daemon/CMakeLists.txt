# The folders of the daemon include each other by their names. None of them is installed.
function(daemon_library part)
  culprit_library(${part} ${ARGN})
  target_include_directories(culprit_${part} PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
  target_link_libraries(culprit_${part} PUBLIC culprit::core)
  # Optimizing instrumented Boost takes far longer than it saves in the tests.
  if(CULPRIT_SANITIZE AND NOT part STREQUAL "intake")
    target_compile_options(culprit_${part} PRIVATE -O0)
  endif()
endfunction()

foreach(part net intake config triage store buildbot publish job web service doctor cli)
  add_subdirectory(${part})
endforeach()
