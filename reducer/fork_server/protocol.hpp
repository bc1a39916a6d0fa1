// The fork server's side of the contract. It is preloaded into the tool, and stops it just before
// `main`. For each byte on its socket it forks a child that goes on into `main`, with standard
// error in a file. It answers with the child's pid, and later with its wait status, each as one
// int.
#pragma once

namespace culprit::reducer::protocol {

/// The server's descriptor for the socket. It first sends `ready` there.
inline constexpr int socket_fd = 3;
inline constexpr int ready = 0x43554c50;
/// These environment variables name the files that receive each child's standard output and error.
inline constexpr const char *stdout_variable = "CULPRIT_FORK_SERVER_STDOUT";
inline constexpr const char *stderr_variable = "CULPRIT_FORK_SERVER_STDERR";

} // namespace culprit::reducer::protocol
