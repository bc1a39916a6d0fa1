#pragma once

#include "support/project.hpp"

namespace culprit::testing {

inline void expect(const Invocation &run, const std::string &verdict, const std::string &advice,
                   const std::string &culprit = "null", const std::string &related = "null") {
  INFO(run.errors);
  REQUIRE(run.status == 0);
  CHECK(run["/verdict"] == verdict);
  CHECK(run["/advice"] == advice);
  CHECK(run["/culprit"] == culprit);
  CHECK(run["/related"] == related);
}

} // namespace culprit::testing
