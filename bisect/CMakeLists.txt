culprit_library(bisect
  bisector.cpp cache_use.cpp finding.cpp git_history.cpp journal.cpp labs.cpp local_lab.cpp
  subject.cpp toolchains.cpp runners/trial.cpp
  builds/builder.cpp builds/graph.cpp builds/pool.cpp
  fleet/dispatcher.cpp fleet/fleet_bisector.cpp fleet/fleet_lab.cpp
  git/checkout.cpp git/edits.cpp git/handles.cpp git/repository.cpp git/trees.cpp
  search/advise.cpp search/blame.cpp search/cost_model.cpp search/investigate.cpp
  search/locate.cpp search/observer.cpp search/planner.cpp search/ranking.cpp search/round.cpp
  search/search.cpp)
target_link_libraries(culprit_bisect PUBLIC culprit::core PRIVATE PkgConfig::git2 Boost::json)
