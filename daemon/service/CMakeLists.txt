daemon_library(service
  case_tracker.cpp composer.cpp conclusion.cpp mirror.cpp publisher.cpp reader.cpp reading.cpp
  recorder.cpp remote.cpp runner.cpp service.cpp slots.cpp warmer.cpp watchers.cpp)
target_link_libraries(culprit_service
  PUBLIC culprit::config
  PRIVATE culprit::buildbot culprit::forge culprit::job culprit::publish culprit::store culprit::web
    spdlog::spdlog)
