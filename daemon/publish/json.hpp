// The JSON of each command. Its keys are public: add to them, and rename none.
#pragma once

#include "culprit/bisect/ranking.hpp"
#include "intake/report.hpp"
#include "triage/triage.hpp"

namespace culprit::publish {

std::string to_json(const intake::Report &report);
std::string to_json(const reducer::Result &result);
std::string to_json(const bisect::Finding &finding);
std::string to_json(const std::vector<bisect::Suspicion> &ranking);
std::string to_json(const std::vector<triage::Case> &cases, std::string_view comment);

} // namespace culprit::publish
