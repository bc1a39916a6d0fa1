cmake_minimum_required(VERSION 3.25)
project(culprit VERSION 0.1.0 LANGUAGES C CXX)

option(CULPRIT_WERROR "Treat warnings as errors" OFF)
option(CULPRIT_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# Designated initializers leave out the fields that keep their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # std::stable_sort in libstdc++ 12 calls a deprecated function, and Clang blames the caller.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(CULPRIT_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/Embed.cmake)
include(cmake/Precompile.cmake)
include(cmake/Sanitize.cmake)

# One part of Culprit, as the library culprit::<part>.
function(culprit_library part)
  add_library(culprit_${part} STATIC ${ARGN})
  add_library(culprit::${part} ALIAS culprit_${part})
  target_include_directories(culprit_${part}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_features(culprit_${part} PUBLIC cxx_std_20)
  culprit_precompile(culprit_${part})
endfunction()

# A part of the program that is not installed as a library. These include each other's headers by
# the name of the folder.
function(program_library part)
  culprit_library(${part} ${ARGN})
  target_include_directories(culprit_${part} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(culprit_${part} PUBLIC culprit::core)
  # Optimizing instrumented Boost takes far longer than it saves in the tests.
  if(CULPRIT_SANITIZE AND NOT part STREQUAL "reports")
    target_compile_options(culprit_${part} PRIVATE -O0)
  endif()
endfunction()

foreach(part core bisect reducer reports triage daemon cli)
  add_subdirectory(${part})
endforeach()
include(cmake/Install.cmake)
if(CULPRIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
