daemon_library(web
  api/cases.cpp api/hooks.cpp api/objects.cpp api/reports.cpp api/status.cpp
  server/message.cpp server/server.cpp call.cpp web.cpp)
target_link_libraries(culprit_web
  PUBLIC culprit::config
  PRIVATE culprit::net culprit::publish Boost::url Threads::Threads)
