daemon_library(publish audience.cpp comment.cpp json.cpp markdown.cpp)
target_link_libraries(culprit_publish PUBLIC culprit::triage Boost::json)
add_subdirectory(forge)
