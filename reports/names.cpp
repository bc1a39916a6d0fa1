#include "reports/names.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

namespace culprit::reports {
namespace {

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || (path.size() > 1 && path[1] == ':');
}

} // namespace

std::string path_in_suite(std::string test) {
  // The premerge comment has `_` for the dots in the generator's name.
  static const Pattern generated(R"(^.*/test/(.*[._]gen[._]\w+/.+))");
  std::ranges::replace(test, '\\', '/');
  std::string relative;
  return is_absolute(test) && matches(test, generated, &relative) ? relative : test;
}

bool leaves_suite(std::string_view test) {
  return is_absolute(test) || has(split(test, '/'), "..") || has(test, '\0');
}

std::string output_on_linux(std::string output) {
  static const Pattern object(R"((\.\w+)\.obj$)");
  static const Pattern program(R"((/[^/]+)\.exe$)");
  static const Pattern library(R"((^|/)lib/([^/]+)\.lib$)");
  std::ranges::replace(output, '\\', '/');
  output = rewritten(std::move(output), object, R"(\1.o)");
  output = rewritten(std::move(output), program, R"(\1)");
  return rewritten(std::move(output), library, R"(\1lib/lib\2.a)");
}

} // namespace culprit::reports
