add_subdirectory(doctor)

program_library(cli
  bisect_command.cpp console.cpp doctor_command.cpp parse_command.cpp range.cpp reduce_command.cpp
  serve_command.cpp status_command.cpp store_commands.cpp suspects_command.cpp
  triage_command.cpp)
target_link_libraries(culprit_cli
  PUBLIC culprit::config
  PRIVATE culprit::buildbot culprit::doctor culprit::job culprit::net culprit::service
    spdlog::spdlog)

add_executable(culprit main.cpp)
target_link_libraries(culprit PRIVATE culprit::cli CLI11::CLI11)
target_compile_definitions(culprit PRIVATE
  CULPRIT_VERSION="${PROJECT_VERSION}" CULPRIT_LLVM_VERSION="${LLVM_PACKAGE_VERSION}")
set_target_properties(culprit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(culprit culprit_fork_server)
