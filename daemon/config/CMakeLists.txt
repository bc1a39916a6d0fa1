daemon_library(config config.cpp secret.cpp value.cpp)
target_link_libraries(culprit_config PUBLIC culprit::bisect PRIVATE tomlplusplus::tomlplusplus)
target_compile_definitions(culprit_config PRIVATE CULPRIT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
