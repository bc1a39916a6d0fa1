#include "intake/report.hpp"

#include "intake/limits.hpp"
#include "intake/reading.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace culprit::intake {
namespace {

void check_size(std::uint64_t size) {
  if (size > limits::size)
    throw Error("the report is larger than the limit of {} GiB; cut it down to the failing step",
                limits::size >> 30U);
}

/// `next_piece` gives the report a piece at a time, and then an empty one.
template <typename Source> Report read_pieces(const Source &next_piece) {
  Reading reading;
  StagePtr input = gunzip(decode(split_lines([&](const Line &line) { reading.read(line); })));
  std::uint64_t size = 0;
  for (std::string_view bytes = next_piece(); !bytes.empty(); bytes = next_piece()) {
    check_size(size += bytes.size());
    input->write(bytes);
  }
  input->finish();
  return reading.finish();
}

Report read_stream(int fd) {
  std::string buffer;
  return read_pieces([&] {
    buffer.clear();
    wait_readable(std::array{fd}, std::nullopt);
    read_some(fd, buffer);
    return std::string_view(buffer);
  });
}

} // namespace

Report read_report(std::string_view text) {
  check_size(text.size());
  return read_pieces([&] {
    std::string_view bytes = text.substr(0, 65536);
    text.remove_prefix(bytes.size());
    return bytes;
  });
}

Report read_report_file(const fs::path &path) {
  if (path == "-")
    return read_stream(STDIN_FILENO);
  Fd file = open_file(path, O_RDONLY);
  if (fs::is_directory(path))
    throw Error("cannot read {}: it is a folder; name a file", path.string());
  if (fs::is_regular_file(path))
    check_size(fs::file_size(path));
  return read_stream(file.get());
}

} // namespace culprit::intake
