daemon_library(triage prober.cpp revert_patch.cpp subjects.cpp triage.cpp)
target_link_libraries(culprit_triage PUBLIC culprit::bisect culprit::intake culprit::reducer)
