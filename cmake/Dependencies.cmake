find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2>=1.5)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
# RE2's pkg-config file asks for C++11, which would override the project's standard.
set_property(TARGET PkgConfig::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")

# LLVM's package accepts only an exact minor version, so ask for none and check it afterwards.
if(NOT LLVM_DIR)
  find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config-19 llvm-config REQUIRED)
  execute_process(COMMAND ${LLVM_CONFIG} --cmakedir
    OUTPUT_VARIABLE LLVM_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Culprit needs LLVM 19 or later, and found ${LLVM_PACKAGE_VERSION}. "
    "Install llvm-22-dev, or set LLVM_DIR to its lib/cmake/llvm folder.")
endif()
