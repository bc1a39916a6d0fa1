daemon_library(buildbot client.cpp history.cpp)
target_link_libraries(culprit_buildbot PUBLIC culprit::net culprit::triage Boost::json)
