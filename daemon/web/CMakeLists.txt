daemon_library(web
  api/cases.cpp api/filter.cpp api/hooks.cpp api/objects.cpp api/reports.cpp api/status.cpp
  board/case_lists.cpp board/case_page.cpp board/case_summary.cpp board/drawings.cpp
  board/flaky_page.cpp board/links.cpp board/mismatch.cpp board/page.cpp board/report_pages.cpp
  server/connection.cpp server/message.cpp server/server.cpp call.cpp web.cpp)
target_link_libraries(culprit_web
  PUBLIC culprit::config culprit::store
  PRIVATE culprit::net culprit::publish Boost::url Threads::Threads)

find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
target_include_directories(culprit_web SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

embed_files(culprit_web board/assets assets.inc)
