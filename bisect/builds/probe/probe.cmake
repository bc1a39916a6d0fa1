# Culprit includes this after project() in the probe configuration.
include_guard(GLOBAL)

# An archive that only lists its objects is quick to make, and halves the size of a build folder.
# LLVM gives these rules defaults in the cache, which would replace a plain variable.
function(culprit_set_rule name rule)
  set(${name} "${rule}" CACHE STRING "" FORCE)
  set(${name} "${rule}" PARENT_SCOPE)
endfunction()
foreach(language C CXX)
  culprit_set_rule(CMAKE_${language}_ARCHIVE_CREATE "<CMAKE_AR> qcTS <TARGET> <LINK_FLAGS> <OBJECTS>")
  culprit_set_rule(CMAKE_${language}_ARCHIVE_APPEND "<CMAKE_AR> qTS <TARGET> <LINK_FLAGS> <OBJECTS>")
  # lld needs no index of symbols.
  if(LLVM_USE_LINKER STREQUAL lld)
    culprit_set_rule(CMAKE_${language}_ARCHIVE_FINISH "")
  endif()
endforeach()

# Every clean build runs TableGen, which takes minutes when it is not optimized. Its objects come
# from ccache, so they are optimized only once.
function(culprit_optimize_tablegen)
  foreach(name LLVMSupport LLVMTableGen LLVMTableGenBasic LLVMTableGenCommon LLVMTableGenGlobalISel
      llvm-min-tblgen llvm-tblgen)
    foreach(target ${name} obj.${name})
      if(TARGET ${target})
        set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS -O1)
      endif()
    endforeach()
  endforeach()
endfunction()

function(culprit_cache_more)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER STREQUAL ccache)
    return()
  endif()
  # culprit-generate keys TableGen's output by its binary, which has to hold all of its code.
  if(TARGET LLVMTableGen AND NOT BUILD_SHARED_LIBS)
    set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM
      "\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/culprit-generate\"")
  endif()
  # AsmParser.cpp has the text ".incbin", for which ccache refuses a file if it preprocesses it.
  if(TARGET LLVMMCParser)
    set_property(TARGET LLVMMCParser PROPERTY CXX_COMPILER_LAUNCHER
      env -u CCACHE_NODEPEND CCACHE_DEPEND=1 ccache)
  endif()
endfunction()

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL culprit_cache_more)
endif()
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0" AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL culprit_optimize_tablegen)
endif()
