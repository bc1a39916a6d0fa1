daemon_library(web
  api/cases.cpp api/hooks.cpp api/objects.cpp api/reports.cpp api/status.cpp
  board/case_page.cpp board/drawings.cpp board/overview.cpp board/page.cpp
  server/connection.cpp server/message.cpp server/server.cpp call.cpp web.cpp)
target_link_libraries(culprit_web
  PUBLIC culprit::config culprit::store
  PRIVATE culprit::net culprit::publish Boost::url Threads::Threads)

find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
target_include_directories(culprit_web SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

# The board's files go into the program, as pairs of a name and a raw string.
file(GLOB assets CONFIGURE_DEPENDS board/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(pairs "")
foreach(asset ${assets})
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} text)
  string(APPEND pairs "{\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT assets.inc CONTENT "@pairs@" @ONLY)
target_include_directories(culprit_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
