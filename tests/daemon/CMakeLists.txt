# Debian's pytest and Buildbot belong to the system's Python, which may not be first on the PATH.
find_program(CULPRIT_PYTHON python3 HINTS /usr/bin REQUIRED)

set(environment CULPRIT=$<TARGET_FILE:culprit> CULPRIT_LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}
  CULPRIT_LIT=${CULPRIT_LIT})
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "daemon_\\1" name ${file})
  add_test(NAME ${name} COMMAND ${CULPRIT_PYTHON} -B -m pytest -p no:cacheprovider -ra ${file})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
# CTest starts the dearest tests first, and a new build folder has no times of its own.
set_tests_properties(daemon_fleet PROPERTIES COST 500)
set_tests_properties(daemon_lab_day daemon_fleet_access daemon_buildbot daemon_wrong_words
  daemon_board daemon_suites daemon_package PROPERTIES COST 150)
