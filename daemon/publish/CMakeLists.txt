daemon_library(publish audience.cpp bot_comment.cpp revert_request.cpp)
target_link_libraries(culprit_publish PUBLIC culprit::config culprit::triage PRIVATE culprit::net)
add_subdirectory(forge)
