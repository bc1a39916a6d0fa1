culprit_library(core
  back_end.cpp build_error.cpp child.cpp failure.cpp files.cpp interrupt.cpp machine_fault.cpp
  output_lines.cpp output_reader.cpp outputs.cpp process.cpp process_table.cpp run.cpp signature.cpp
  text.cpp watchdog.cpp wrong_code.cpp
  lit/commands.cpp lit/conditions.cpp lit/gtest.cpp lit/parse.cpp lit/replay.cpp lit/sandbox.cpp
  lit/shell.cpp lit/transcript.cpp)
target_link_libraries(culprit_core
  PUBLIC fmt::fmt PkgConfig::re2 Threads::Threads
  PRIVATE $<BUILD_INTERFACE:Boost::headers>)
