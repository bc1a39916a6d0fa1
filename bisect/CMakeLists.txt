culprit_library(bisect
  bisector.cpp cache_use.cpp finding.cpp git_history.cpp journal.cpp labs.cpp local_lab.cpp
  followed_file.cpp other_tests.cpp test_files.cpp
  reproduction.cpp subject.cpp suite.cpp toolchains.cpp unit_test_source.cpp
  builds/build_config.cpp builds/build_store.cpp builds/builder_options.cpp builds/compiler.cpp
  builds/configure.cpp builds/file_reads.cpp builds/graph.cpp builds/needs.cpp builds/pool.cpp
  builds/stand_ins.cpp builds/stored_tools.cpp builds/user_options.cpp builds/work_times.cpp
  fleet/dispatcher.cpp fleet/fleet_bisector.cpp fleet/fleet_lab.cpp
  git/checkout.cpp git/edits.cpp git/handles.cpp git/repository.cpp git/trees.cpp
  runners/lit_runner.cpp runners/missing_tools.cpp runners/replay_runner.cpp runners/test_runner.cpp
  runners/local_config.cpp runners/unit_runner.cpp
  search/blame.cpp search/cost_model.cpp search/investigate.cpp
  search/locate.cpp search/observer.cpp search/planner.cpp search/ranking.cpp search/reach.cpp
  search/round.cpp
  search/search.cpp search/later_commits.cpp search/revert_plan.cpp search/tip.cpp
  search/head_start.cpp search/to_finding.cpp search/whole_way.cpp
  stored/blobs.cpp stored/snapshot.cpp stored/snapshot_store.cpp stored/thinning.cpp)
target_link_libraries(culprit_bisect PUBLIC culprit::core
  PRIVATE PkgConfig::git2 PkgConfig::libzstd Boost::json)
embed_files(culprit_bisect builds/probe probe_files.inc)
