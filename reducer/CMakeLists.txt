add_library(culprit_fork_server MODULE fork_server/preload.cpp)
set_target_properties(culprit_fork_server PROPERTIES
  OUTPUT_NAME culprit-fork-server LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It is loaded into other programs, which must not get a sanitizer's runtime or ours for C++.
target_compile_options(culprit_fork_server PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(culprit_fork_server PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(culprit_fork_server PRIVATE ${CMAKE_DL_LIBS})

culprit_library(reducer reducer.cpp)
target_link_libraries(culprit_reducer PUBLIC culprit::core)
