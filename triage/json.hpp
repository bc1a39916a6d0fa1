// The JSON of each command. Its keys are public: add to them, and rename none.
#pragma once

#include "culprit/bisect/ranking.hpp"
#include "reports/report.hpp"
#include "triage/triage.hpp"

#include <boost/json/fwd.hpp>

namespace culprit::triage {

std::string to_json(const reports::Report &report);
std::string to_json(const reducer::Result &result);
std::string to_json(const bisect::Finding &finding);
std::string to_json(const std::vector<bisect::Suspicion> &ranking);
std::string to_json(const bisect::Stored &stored, size_t commits);
std::string to_json(const bisect::Id &commit, const fs::path &bin);
std::string to_json(const std::vector<Diagnosis> &diagnoses, std::string_view comment);

/// The keys that `triage` has for one case, for the API to build on.
boost::json::object object_of(const Diagnosis &one);
/// One line of valid UTF-8.
std::string text_of(const boost::json::object &object);

} // namespace culprit::triage
