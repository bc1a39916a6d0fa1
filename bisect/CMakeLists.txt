culprit_library(bisect
  bisector.cpp finding.cpp git_history.cpp journal.cpp local_lab.cpp subject.cpp toolchains.cpp
  trial.cpp
  builder/builder.cpp builder/graph.cpp builder/pool.cpp
  git/checkout.cpp git/edits.cpp git/handles.cpp git/repository.cpp git/trees.cpp
  search/advise.cpp search/blame.cpp search/cost_model.cpp search/investigate.cpp
  search/locate.cpp search/observer.cpp search/planner.cpp search/ranking.cpp search/search.cpp)
target_link_libraries(culprit_bisect PUBLIC culprit::core PRIVATE PkgConfig::git2 Boost::json)
