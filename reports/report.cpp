#include "reports/report.hpp"

#include "reports/limits.hpp"
#include "reports/reading.hpp"
#include "reports/transit/unwrap.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace culprit::reports {
namespace {

void check_size(std::uint64_t size) {
  if (size > limits::size)
    throw Error("the report is larger than the limit of {} GiB; cut it down to the failing step",
                limits::size >> 30U);
}

Report read_stream(int fd) {
  return read_report_from([&](const Sink &sink) {
    for (std::string buffer; wait_readable(std::array{fd}, std::nullopt) && read_some(fd, buffer);
         buffer.clear())
      sink(buffer);
  });
}

} // namespace

Report read_report_from(const std::function<void(const Sink &)> &source) {
  Reading reading;
  InlineCode inline_code;
  Unwrapper unwrapper([&](const Line &line) { reading.read(inline_code.unmarked(line)); });
  StagePtr input = gunzip(
      decode(split_lines([&](const Line &line) { unwrapper.add(line); },
                         [&](const Error &error) { reading.findings.note_unreadable(error); })));
  std::uint64_t size = 0;
  source([&](std::string_view bytes) {
    constexpr size_t piece = 65536;
    check_size(size += bytes.size());
    for (size_t at = 0; at < bytes.size(); at += piece)
      input->write(bytes.substr(at, piece));
  });
  input->finish();
  unwrapper.finish();
  return reading.finish();
}

Report read_report(std::string_view text) {
  return read_report_from([&](const Sink &sink) { sink(text); });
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

} // namespace culprit::reports
