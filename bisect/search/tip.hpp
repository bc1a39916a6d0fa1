// What has become of the failure since bad. Each later commit is judged with its own copy of the
// test.
#pragma once

#include "search/investigation.hpp"

#include <variant>

namespace culprit::bisect {

/// The tip was not looked at, as for a pull request or where there is no cause to follow.
struct NotAsked {};
struct StillFails {
  Fail tip;
};
/// The failure ended after bad.
struct Fixed {
  size_t at;                ///< a commit at which it is over: the tip, if it is over there
  std::optional<Pass> pass; ///< none if that commit has removed or disabled the test
  std::optional<size_t> by;
  std::optional<Fail> before_fix; ///< the parent of `by`
  std::optional<Pass> with_fix;
  std::optional<size_t> broken_again_by;
  std::string tip; ///< what the tip does, where `at` is an earlier commit
};
struct FailsOtherwise {
  std::string how;
  size_t newest_failing; ///< the newest commit that was seen to have the failure
};
struct NoAnswer {
  std::string why;
  size_t newest_failing;
};
using TipStatus = std::variant<NotAsked, StillFails, Fixed, FailsOtherwise, NoAnswer>;

TipStatus look_at_tip(const Investigation &inv, std::optional<size_t> culprit);

} // namespace culprit::bisect
