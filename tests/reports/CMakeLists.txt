find_package(ZLIB REQUIRED)

culprit_test(reports
  SOURCES causes_test.cpp configuration_test.cpp
    damage.cpp damage_test.cpp fixture.cpp fixture_test.cpp limits_test.cpp local_run_test.cpp
    names_test.cpp
  LIBRARIES culprit::reports ZLIB::ZLIB)
# This makes thousands of damaged reports, which takes too long without optimization.
set_source_files_properties(damage.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(../fuzz ${PROJECT_BINARY_DIR}/tests/fuzz)
