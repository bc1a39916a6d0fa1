// The store's rows as the API shows them. The keys are public: add to them, and rename none.
#pragma once

#include "store/store.hpp"

#include <boost/json/value.hpp>

namespace culprit::web {

namespace json = boost::json;

/// All that is known of one case.
struct Dossier {
  Dossier(const store::Store &store, store::Case which);

  store::Case row;
  Strings tests;
  std::vector<store::Sighting> sightings;
  std::vector<triage::Diagnosis> findings;
  std::vector<store::Answer> answers;
  std::vector<store::RangeCommit> range;
  std::vector<store::Probe> probes;
  std::vector<store::Size> sizes;
  std::vector<store::Comment> comments;
  std::vector<store::Revert> reverts;
};

/// The Markdown of the findings; empty while there are none, and for a crash file.
std::string comment_preview(const store::Case &row, const std::vector<triage::Diagnosis> &findings);

json::object object_of(const store::Store &store, const store::Case &row);
json::object object_of(const store::Store &store, const Dossier &dossier);
json::object object_of(const store::Store &store, const store::Report &report);
json::object object_of(const store::Answer &answer);
json::object object_of(const store::FlakyTest &flaky);
json::object object_of(const store::Sighting &sighting);
json::object object_of(const store::Probe &probe);
json::object object_of(const store::Comment &comment);
json::object object_of(const store::Revert &revert);
json::object object_of(const store::BuilderHealth &health);
json::object object_of(const store::Problem &problem);

// Null for what is not known.
inline json::value known(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}
template <typename Number>
  requires std::is_arithmetic_v<Number>
json::value known(Number number) {
  return number == 0 ? json::value() : json::value(number);
}
/// In whole Unix seconds.
inline json::value known_time(store::Time time) { return known(static_cast<std::int64_t>(time)); }

template <typename Items, typename Convert>
json::array array_of(const Items &items, const Convert &convert) {
  json::array result;
  for (const auto &item : items)
    result.emplace_back(convert(item));
  return result;
}

template <typename Items> json::array array_of(const Items &items) {
  return array_of(items, [](const auto &item) {
    if constexpr (requires { object_of(item); })
      return object_of(item);
    else
      return item;
  });
}

} // namespace culprit::web
