"""The programs that the daemon is tested with, each on a free port of the loopback."""
