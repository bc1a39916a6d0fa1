daemon_library(forge api.cpp credentials.cpp forge.cpp merges.cpp)
target_link_libraries(culprit_forge PUBLIC culprit::config culprit::net)
