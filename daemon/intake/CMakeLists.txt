culprit_library(intake report.cpp)
target_include_directories(culprit_intake PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
target_link_libraries(culprit_intake PUBLIC culprit::core)
