daemon_library(publish audience.cpp)
target_link_libraries(culprit_publish PUBLIC culprit::triage)
add_subdirectory(forge)
