// The fork server's side of the contract. It is preloaded into the tool, and stops it just before
// `main`. Each request is one byte on its socket, and each answer one int.
#pragma once

namespace culprit::reducer::protocol {

/// The server's descriptor for the socket. It first sends `ready` there.
inline constexpr int socket_fd = 3;
inline constexpr int ready = 0x43554c50;

/// Forks a child that goes on, with its output in files. The answers are the child's pid, and later
/// its wait status.
inline constexpr char run = 'r';
/// Forks a child that runs until it opens its input, and from there serves `run` in its turn, so
/// that LLVM's targets and options are set up only once. The answer is `ready`, or `gone` if it has
/// ended.
inline constexpr char advance = 'a';
/// Ends that child. The answer is `gone`.
inline constexpr char retreat = 'q';
inline constexpr int gone = 0;

/// These environment variables name files: those for each child's standard output and error, the
/// one with the arguments for `main`, each ending in a NUL, and the input.
inline constexpr const char *stdout_variable = "CULPRIT_FORK_SERVER_STDOUT";
inline constexpr const char *stderr_variable = "CULPRIT_FORK_SERVER_STDERR";
inline constexpr const char *arguments_variable = "CULPRIT_FORK_SERVER_ARGUMENTS";
inline constexpr const char *input_variable = "CULPRIT_FORK_SERVER_INPUT";

} // namespace culprit::reducer::protocol
