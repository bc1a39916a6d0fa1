add_subdirectory(intake)

culprit_library(daemon
  cli/bisect_command.cpp cli/config.cpp cli/console.cpp cli/parse_command.cpp cli/range.cpp
  cli/reduce_command.cpp cli/suspects_command.cpp cli/triage_command.cpp
  publish/comment.cpp publish/json.cpp publish/markdown.cpp
  triage/revert_patch.cpp triage/subjects.cpp triage/triage.cpp)
target_link_libraries(culprit_daemon
  PUBLIC culprit::bisect culprit::intake culprit::reducer
  PRIVATE Boost::json spdlog::spdlog tomlplusplus::tomlplusplus)
target_compile_definitions(culprit_daemon PRIVATE
  CULPRIT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}"
  CULPRIT_FORK_SERVER="$<TARGET_FILE_NAME:culprit_fork_server>")

add_executable(culprit cli/main.cpp)
target_link_libraries(culprit PRIVATE culprit::daemon CLI11::CLI11)
target_compile_definitions(culprit PRIVATE
  CULPRIT_VERSION="${PROJECT_VERSION}" CULPRIT_LLVM_VERSION="${LLVM_PACKAGE_VERSION}")
set_target_properties(culprit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(culprit culprit_fork_server)
