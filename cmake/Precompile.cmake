# culprit_precompile(TARGET [REUSE_FROM OTHER]) precompiles the standard library's common headers,
# which are a third of what most files cost to compile. It does so only for Clang, so a build by g++
# still finds a missing #include.
function(culprit_precompile target)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    return()
  endif()
  if(ARGN)
    target_precompile_headers(${target} ${ARGN})
  else()
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <chrono> <filesystem>
      <functional> <map> <memory> <mutex> <optional> <ranges> <set> <string> <thread> <variant>
      <vector>)
  endif()
  # ccache cannot keep a header that holds the times of its files.
  target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
endfunction()
