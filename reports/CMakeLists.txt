find_package(Iconv REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

program_library(reports
  findings.cpp names.cpp overflow.cpp reading.cpp report.cpp sanitizer_reports.cpp unit_tests.cpp
  forms/build_log.cpp forms/buildbot.cpp forms/configuration.cpp forms/infrastructure.cpp
  forms/lit_json.cpp forms/lit_log.cpp forms/lit_summary.cpp forms/premerge.cpp
  forms/pull_request.cpp forms/quoted_source.cpp forms/sanitizer_log.cpp forms/transcript.cpp
  forms/xunit.cpp
  transit/encoding.cpp transit/gzip.cpp transit/inline_code.cpp transit/lines.cpp
  transit/repair.cpp transit/unwrap.cpp)
target_link_libraries(culprit_reports
  PRIVATE Boost::json Iconv::Iconv pugixml::pugixml ZLIB::ZLIB)
