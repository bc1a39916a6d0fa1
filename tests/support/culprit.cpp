#include "support/culprit.hpp"

#include <fcntl.h>

#include <boost/json.hpp>

#include <csignal>

namespace culprit::testing {

Invocation::Invocation(Strings arguments, const fs::path &cwd) {
  arguments.insert(arguments.begin() + 1, "--json");
  arguments.insert(arguments.begin(), CULPRIT_PROGRAM);
  ProcessResult result = run(arguments, cwd);
  UNSCOPED_INFO(shell_line(arguments) << "\n" << result.err << result.out);
  REQUIRE(result.ending.how == Ending::How::exited);
  REQUIRE(result.ending.code <= 2); // any other is a sanitizer's
  status = result.ending.code;
  errors = result.err;
  output_ = result.out;
}

std::string Invocation::operator[](const std::string &pointer) const {
  UNSCOPED_INFO(errors << output_);
  boost::json::value value = boost::json::parse(output_).at_pointer(pointer);
  return value.is_string() ? std::string(value.as_string()) : boost::json::serialize(value);
}

Strings Invocation::list(const std::string &pointer) const {
  return boost::json::value_to<Strings>(boost::json::parse(output_).at_pointer(pointer));
}

Ending interrupt_culprit(const Strings &arguments, const std::function<bool()> &ready) {
  Strings argv = arguments;
  argv.insert(argv.begin(), CULPRIT_PROGRAM);
  Fd null = open_file("/dev/null", O_RDWR);
  Child child({argv}, {null.get(), null.get(), null.get()}, {});
  REQUIRE(eventually(ready));
  kill(child.pid(), SIGINT);
  return child.wait();
}

} // namespace culprit::testing
