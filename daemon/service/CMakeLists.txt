daemon_library(service
  backfill.cpp build_poller.cpp case_tracker.cpp composer.cpp conclusion.cpp fleet_orders.cpp
  forge_poller.cpp lab_history.cpp mirror.cpp possible_fix.cpp publisher.cpp reader.cpp reading.cpp
  recorder.cpp remote.cpp revert_branch.cpp reverter.cpp runner.cpp service.cpp slots.cpp
  tip_watcher.cpp warmer.cpp)
target_link_libraries(culprit_service
  PUBLIC culprit::config
  PRIVATE culprit::buildbot culprit::forge culprit::job culprit::publish culprit::store culprit::web
    spdlog::spdlog)
