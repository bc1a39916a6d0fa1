#include "cli/console.hpp"

#include "culprit/core/error.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>

namespace culprit::cli {
namespace {

constexpr Seconds plain_status_period{10};

bool is_capable_terminal() {
  const char *kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

} // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  for (char &c : result)
    if ((static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') || c == '\x7f')
      c = '?';
  return result;
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, printable(text)))
    throw Error("cannot write to standard output: {}", last_error());
}

Console::Console()
    : log_(std::make_shared<spdlog::logger>("culprit",
                                            std::make_shared<spdlog::sinks::stderr_sink_mt>())),
      is_terminal_(is_capable_terminal()) {
  log_->set_pattern("%H:%M:%S %v");
}

Console::~Console() { clear(); }

void Console::clear() {
  if (std::exchange(shows_status_, false))
    write_all(STDERR_FILENO, "\r\033[K");
}

void Console::status(std::string_view text) {
  if (is_terminal_) {
    std::string line = printable(text.substr(0, std::min(text.find('\n'), terminal_width() - 1)));
    write_all(STDERR_FILENO, "\r" + line + "\033[K");
    shows_status_ = true;
  } else if (since_last_line_.elapsed() > plain_status_period) {
    note(text);
  }
}

void Console::note(std::string_view text) {
  clear();
  log_->info(printable(text));
  since_last_line_ = {};
}

} // namespace culprit::cli
