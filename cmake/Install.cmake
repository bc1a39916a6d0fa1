# Everything goes under the prefix, which may be chosen as late as `cmake --install --prefix`.
include(CMakePackageConfigHelpers)

install(TARGETS culprit)
install(TARGETS culprit_fork_server LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/culprit)
install(FILES packaging/culprit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/culprit.bash RENAME culprit
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/culprit/examples
  PATTERN systemd EXCLUDE PATTERN __pycache__ EXCLUDE)

install(FILES config/systemd/culprit.sysusers RENAME culprit.conf DESTINATION lib/sysusers.d)
install(CODE "
  cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}\" culprit OUTPUT_VARIABLE program)
  cmake_path(ABSOLUTE_PATH program)
  set(at @)
  configure_file(\"${PROJECT_SOURCE_DIR}/config/systemd/culprit.service.in\"
    \"${PROJECT_BINARY_DIR}/culprit.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/culprit.service DESTINATION lib/systemd/system)

# One file for each library, so that a user of one needs nothing of the other's.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/culprit)
install(DIRECTORY include/culprit TYPE INCLUDE
  # No public header includes these.
  REGEX "/(back_end|commands|json_fields|machine_fault|pattern|planner|sieve|transcript)\\.hpp$"
  EXCLUDE)
foreach(part core bisect reducer)
  set_target_properties(culprit_${part} PROPERTIES EXPORT_NAME ${part} POSITION_INDEPENDENT_CODE ON)
  install(TARGETS culprit_${part} EXPORT culprit-${part} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT culprit-${part} NAMESPACE culprit:: DESTINATION ${package_folder})
endforeach()
set(fork_server ${CMAKE_INSTALL_LIBDIR}/culprit/libculprit-fork-server.so)
configure_package_config_file(cmake/culprit-config.cmake.in culprit-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS fork_server)
write_basic_package_version_file(culprit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/culprit-config.cmake
  ${PROJECT_BINARY_DIR}/culprit-config-version.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON) # so that the unit names the program's real place
set(CPACK_INSTALL_PREFIX /usr CACHE PATH "The prefix of the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Culprit <culprit@localhost>" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds the commit that broke an LLVM test, and reduces the test")
set(CPACK_PACKAGE_DESCRIPTION "Culprit reads a Buildbot or premerge report, bisects while rebuilding
only the tools that the test runs, and says whether to revert.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, ccache, cmake, git, ninja-build, \
llvm-${LLVM_VERSION_MAJOR}, llvm-${LLVM_VERSION_MAJOR}-tools")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | clang, lld, cvise")
include(CPack)
