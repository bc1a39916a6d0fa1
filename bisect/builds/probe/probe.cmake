# Culprit includes this after project() in the probe configuration.
include_guard(GLOBAL)

# An archive that only lists its objects is quick to make, and halves the size of a build folder.
foreach(language C CXX)
  set(CMAKE_${language}_ARCHIVE_CREATE "<CMAKE_AR> qcT <TARGET> <LINK_FLAGS> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_APPEND "<CMAKE_AR> qT <TARGET> <LINK_FLAGS> <OBJECTS>")
endforeach()

# Every clean build runs TableGen, which takes minutes when it is not optimized. Its objects come
# from ccache, so they are optimized only once.
function(culprit_optimize_tablegen)
  foreach(name LLVMSupport LLVMTableGen LLVMTableGenBasic LLVMTableGenCommon LLVMTableGenGlobalISel
      llvm-min-tblgen llvm-tblgen)
    foreach(target ${name} obj.${name})
      if(TARGET ${target})
        target_compile_options(${target} PRIVATE -O1)
      endif()
    endforeach()
  endforeach()
endfunction()

# culprit-generate keys TableGen's output by its binary, which has to hold all of its code.
function(culprit_cache_tablegen)
  if(TARGET LLVMTableGen AND NOT BUILD_SHARED_LIBS AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL ccache)
    set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM
      "\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/culprit-generate\"")
  endif()
endfunction()

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL culprit_cache_tablegen)
endif()
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0" AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL culprit_optimize_tablegen)
endif()
