daemon_library(job folders.cpp job.cpp job_process.cpp program.cpp sandbox.cpp)
target_link_libraries(culprit_job PUBLIC culprit::config culprit::triage PRIVATE culprit::buildbot)
file(RELATIVE_PATH bin_to_private ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/culprit)
set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS
  "CULPRIT_FORK_SERVER=\"$<TARGET_FILE_NAME:culprit_fork_server>\";CULPRIT_PRIVATE_LIBDIR=\"${bin_to_private}\"")
