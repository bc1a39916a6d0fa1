// Linked into every program of a sanitized build, as no variable reaches a worker in its sandbox.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)

// LLVM's headers poison memory that its library, which is not instrumented, hands out again.
// Culprit forks all the time, and a large quarantine makes each fork slow.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:quarantine_size_mb=16:exitcode=99";
}
extern "C" const char *__ubsan_default_options() { return "print_stacktrace=1:exitcode=99"; }
extern "C" const char *__tsan_default_options() { return "halt_on_error=1:exitcode=99"; }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
