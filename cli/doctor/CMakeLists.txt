program_library(doctor machine.cpp services.cpp)
target_link_libraries(culprit_doctor
  PUBLIC culprit::config
  PRIVATE culprit::buildbot culprit::forge culprit::job culprit::service)
