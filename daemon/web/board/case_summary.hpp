// A case in short, as a row of a list and at the top of its own page.
#pragma once

#include "web/board/links.hpp"

namespace culprit::web {

/// The API's keys of a case, and those that the templates need to sum it up.
json::object summary_of(const Call &call, const store::Case &row);
/// For the template `change`: a culprit, with its author and its pull request. Null if there is
/// none.
json::value change_of(const Links &links, const store::Answer &answer);
/// The same for any commit that a finding names. Its pull request is taken from its subject.
json::value change_of(const Links &links, const triage::Diagnosis &one, const bisect::Id &id);
/// The class that colours a verdict: `bad`, `good` or `unsure`.
std::string_view tone_of(std::string_view verdict);

} // namespace culprit::web
