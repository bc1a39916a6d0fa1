// Pages are Mustache templates in assets/, filled from JSON. Every value is escaped.
#pragma once

#include "web/api/objects.hpp"
#include "web/server/message.hpp"

namespace culprit::web {

/// The template `name` inside layout.html. Null and empty texts count as false.
Response page(const std::string &name, const json::object &view, unsigned status = 200);

/// Such as "40 s", "5 min" or "3 days".
std::string duration_in_words(double seconds);
/// For the template `time`; null for a time that is not known.
json::value moment(store::Time time);
/// The URL if a page may link to it, or else null.
json::value link_to(std::string_view url);
std::string abbreviated(std::string_view hash);

/// The API's keys of a case, and those that the templates need to sum it up.
json::object summary_of(const store::Case &row, const Strings &builders);
/// The class that colours a verdict: `bad`, `good` or `unsure`.
std::string_view tone_of(std::string_view verdict);

} // namespace culprit::web
