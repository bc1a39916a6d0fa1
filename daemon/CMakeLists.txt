# The folders of the daemon include each other by their names.
function(daemon_library part)
  program_library(${part} ${ARGN})
  target_include_directories(culprit_${part} PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
endfunction()

foreach(part net config store buildbot publish job web service)
  add_subdirectory(${part})
endforeach()
