daemon_library(buildbot client.cpp fleet.cpp fleet_control.cpp fleet_log.cpp history.cpp)
target_link_libraries(culprit_buildbot PUBLIC culprit::net culprit::triage Boost::json)
