program_library(triage
  comment.cpp json.cpp markdown.cpp prober.cpp reproducer.cpp revert_patch.cpp subjects.cpp
  suspects.cpp track_record.cpp triage.cpp)
target_link_libraries(culprit_triage
  PUBLIC culprit::bisect culprit::reports culprit::reducer Boost::json)
