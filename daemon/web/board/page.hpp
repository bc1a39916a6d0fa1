// Pages are Mustache templates in assets/, filled from JSON. Every value is escaped.
#pragma once

#include "web/api/objects.hpp"
#include "web/server/message.hpp"

namespace culprit::web {

/// The template `name` inside layout.html. Null and empty texts count as false.
Response page(const Request &request, const std::string &name, json::object view,
              unsigned status = 200);

/// The way from the requested page to the board's top, such as `../`.
std::string root_of(const Request &request);
/// Such as "40 s", "5 min" or "3 days".
std::string duration_in_words(double seconds);
/// For the template `time`; null for a time that is not known.
json::value moment(store::Time time);
std::string abbreviated(std::string_view hash);

} // namespace culprit::web
