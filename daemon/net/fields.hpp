// Reading another service's JSON. A field is named by a JSON pointer, such as "/user/login", and
// one that is absent, null or of another type reads as empty or 0.
#pragma once

#include <boost/json/value.hpp>

#include <chrono>
#include <string>

namespace culprit::net {

using Json = boost::json::value;
using Moment = std::chrono::sys_seconds;

/// Null if it is absent.
const Json &value_at(const Json &json, std::string_view pointer);
std::string text_at(const Json &json, std::string_view pointer);
std::int64_t number_at(const Json &json, std::string_view pointer);
const boost::json::array &list_at(const Json &json, std::string_view pointer);
/// Parses a timestamp field such as "2024-05-01T12:00:00+02:00".
Moment time_at(const Json &json, std::string_view pointer);

Moment wall_clock();

} // namespace culprit::net
