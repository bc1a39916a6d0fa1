# A small llc: its driver is here, and its back ends are those of the installed LLVM.
cmake_minimum_required(VERSION 3.20)
project(demo_llc CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir
  OUTPUT_VARIABLE llvm_includes OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles
  OUTPUT_VARIABLE llvm_library OUTPUT_STRIP_TRAILING_WHITESPACE)

add_executable(llc
  tools/llc/llc.cpp
  lib/Driver/Features.cpp
  lib/Target/AArch64/Aliases.cpp
  lib/Target/RISCV/Aliases.cpp
  lib/Target/X86/Aliases.cpp)
target_include_directories(llc PRIVATE include SYSTEM PRIVATE ${llvm_includes})
target_compile_options(llc PRIVATE -O0)
target_link_libraries(llc PRIVATE ${llvm_library})
