#include "culprit/core/machine_fault.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

#include <array>
#include <deque>

namespace culprit {
namespace {

enum class Place : std::uint8_t {
  clause,    ///< after `: ` or `] `
  reason,    ///< a system's text for an error: like `clause`, but also alone, quoted or in brackets
  start,     ///< at the start of the line
  symptom,   ///< like `start`, but only a consequence of a fault, so it gives no message
  elsewhere, ///< no line of a report shows a fault by this phrase alone
};

struct Phrase {
  MachineFault fault;
  Place place;
  std::string_view start; ///< literal text, which spares most lines the pattern
  std::string_view rest;  ///< a pattern
};

using enum MachineFault;
using enum Place;

constexpr auto phrases = std::to_array<Phrase>({
    {disk, reason, "No space left on device", ""},
    {disk, reason, "Disk quota exceeded", ""},
    {disk, reason, "Disc quota exceeded", ""}, // macOS, the BSDs and Solaris
    {disk, reason, "There is not enough space in the file system", ""}, // AIX
    {disk, reason, "There is not enough space on the disk", ""},        // Windows
    {disk, reason, "The disk is full", ""},                             // Windows
    {disk, reason, "no space on device", ""},                           // Microsoft's C++ library
    {disk, reason, "no space left on device", ""},                      // Go and Node.js
    {disk, reason, "write failed, file", " ?system is full"},           // the BSD kernels
    {disk, reason, "insufficient disk space", ""},                      // link.exe
    {disk, reason, "database or disk is full", ""},                     // SQLite
    {disk, reason, "Out of diskspace", ""},                             // Git
    {memory, clause, "There is not enough memory available now", ""},   // AIX
    {memory, clause, "Cannot allocate memory", ""},
    {memory, clause, "Killed signal terminated program ", ".*"},
    {memory, clause, "unable to execute command: Killed", ""},
    {memory, clause, "out of memory allocating ", ".*"},
    {memory, clause, "compiler is out of heap space", ".*"},
    {memory, start, "virtual memory exhausted", ""},
    // A linker maps its output into memory, and so dies of SIGBUS when the disk fills.
    {memory, elsewhere, "ld terminated with signal ", R"(\d+)"},
    {memory, elsewhere, "linker command failed due to signal", ""},
    {network, start, "fatal: ",
     R"((?:unable to access|[Cc]ould not read from remote|early EOF|unable to connect|)"
     R"([Tt]he remote end hung up|reference is not a tree|Unable to create '.*\.lock').*)"},
    {network, start, "error: RPC failed", ".*"},
    {lost_worker, start, "The runner has received a shutdown signal", ""},
    {lost_worker, start, "The ", "(?:self-)?hosted runner.* lost communication with the server"},
    {lost_worker, elsewhere, "Connection to the other side was ", R"([\w -]+)"},
    {lost_worker, elsewhere, "lost connection", ""},
    {killed, start, "command timed out: ", R"(\d+ seconds(?: without output| elapsed)?)"},
    {killed, symptom, "process killed by signal ", R"(\d+)"},
    {killed, symptom, "ninja was killed by signal ", R"(\d+)"},
    {killed, symptom, "cmake was killed by signal ", R"(\d+)"},
    {killed, symptom, "Killed", "$"},
});

/// The phrase at the very start of `text`, if it is there.
std::optional<std::string> phrase_at(size_t index, std::string_view text) {
  static const std::deque<Pattern> patterns = [] {
    std::deque<Pattern> all;
    for (const Phrase &phrase : phrases)
      all.emplace_back("^(" + std::string(phrase.rest) + ")");
    return all;
  }();
  std::string_view literal = phrases.at(index).start;
  std::string rest;
  if (!consume(text, literal) || !matches(text.substr(0, text.find('\n')), patterns[index], &rest))
    return std::nullopt;
  return std::string(literal) + rest;
}

/// Returns the message of the phrase that `text` begins with, if the phrase counts at this
/// position: the start of a line, or of a clause.
std::optional<std::string> phrase_beginning(std::string_view text, bool starts_line) {
  // Most texts are ruled out by their first character.
  static constexpr auto is_initial = [] {
    std::array<bool, 256> table{};
    for (const Phrase &phrase : phrases)
      if (phrase.place != elsewhere && phrase.place != reason)
        table.at(static_cast<unsigned char>(phrase.start.front())) = true;
    return table;
  }();
  if (text.empty() || !is_initial.at(static_cast<unsigned char>(text.front())))
    return std::nullopt;
  for (size_t i = 0; i < phrases.size(); ++i) {
    const Phrase &phrase = phrases[i];
    if (phrase.start.front() != text.front() || phrase.place == elsewhere ||
        phrase.place == reason || (phrase.place != clause) != starts_line)
      continue;
    if (std::optional<std::string> found = phrase_at(i, text))
      return phrase.place == symptom ? "" : *found;
  }
  return std::nullopt;
}

/// Every phrase for a full disk has one of three words, and none is within a line's first word.
bool may_tell_of_full_disk(std::string_view line) {
  line.remove_prefix(std::min(line.find(' '), line.size()));
  return contains(line, "space") || contains(line, "quota") || contains(line, "full");
}

/// Returns the system's text for a full disk, if the line has it where a program would print it.
std::optional<std::string> full_disk_in(std::string_view line) {
  static const Pattern source(R"(^(?:# \| +)?(?://|[;#] *[A-Z]|\d+ +\| |\d+: ))");
  // z/OS puts a code such as EDC5133I before the text, and Git puts a sentence.
  static const Pattern lead_in(R"((?:^|[:\]] ['"]?|error\. | \(|EDC\d+I )$)");
  if (!may_tell_of_full_disk(line))
    return std::nullopt;
  for (size_t i = 0; i < phrases.size(); ++i) {
    size_t at = phrases[i].place == reason ? line.find(phrases[i].start) : std::string_view::npos;
    if (at == std::string_view::npos || !matches(line.substr(0, at), lead_in) ||
        matches(line, source))
      continue;
    if (std::optional<std::string> found = phrase_at(i, line.substr(at)))
      return found;
  }
  return std::nullopt;
}

std::optional<std::string> lost_worker_in(std::string_view line) {
  static const Pattern retried(
      R"(^(?:Step \d+ \(.*\) \w+:|BUILD FAILED:).*(?:retry lost connection|\(retry\)))");
  if (line.starts_with("remoteFailed: "))
    return find_machine_fault(line, {lost_worker}).value_or("");
  if (starts_with_any(line, "Step ", "BUILD FAILED:") && matches(line, retried))
    return "";
  return std::nullopt;
}

} // namespace

std::optional<std::string> find_machine_fault(std::string_view text,
                                              std::initializer_list<MachineFault> faults) {
  for (size_t i = 0; i < phrases.size(); ++i) {
    std::string_view literal = phrases[i].start;
    for (size_t at = 0;
         has(faults, phrases[i].fault) && (at = text.find(literal, at)) != std::string_view::npos;
         ++at)
      if (std::optional<std::string> found = phrase_at(i, text.substr(at)))
        return found;
  }
  return std::nullopt;
}

std::optional<Failure> infrastructure_failure_in(std::string_view line) {
  if (line.starts_with('+') || line.starts_with(';'))
    return std::nullopt;
  std::optional<std::string> message = phrase_beginning(line, true);
  if (!message)
    message = lost_worker_in(line);
  if (!message)
    message = full_disk_in(line);
  if (!message)
    any_clause(line, [&](std::string_view rest) {
      // Python prints "[Errno N] " before the message.
      if (rest.starts_with("[Errno") && contains(rest, "] "))
        rest.remove_prefix(rest.find("] ") + 2);
      return (message = phrase_beginning(rest, false)).has_value();
    });
  if (!message)
    return std::nullopt;
  return Failure{.kind = Kind::infrastructure, .message = *message};
}

} // namespace culprit
