#include "net/fields.hpp"

#include <ctime>

namespace culprit::net {

const Json &value_at(const Json &json, std::string_view pointer) {
  static const Json absent;
  boost::json::error_code ignored;
  const Json *found = json.find_pointer(pointer, ignored);
  return found != nullptr ? *found : absent;
}

std::string text_at(const Json &json, std::string_view pointer) {
  const Json &found = value_at(json, pointer);
  return found.is_string() ? std::string(found.get_string()) : "";
}

std::int64_t number_at(const Json &json, std::string_view pointer) {
  const Json &found = value_at(json, pointer);
  return found.is_int64() ? found.get_int64() : 0;
}

const boost::json::array &list_at(const Json &json, std::string_view pointer) {
  static const boost::json::array none;
  const Json &found = value_at(json, pointer);
  return found.is_array() ? found.get_array() : none;
}

Moment time_at(const Json &json, std::string_view pointer) {
  std::tm parts{};
  if (strptime(text_at(json, pointer).c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) == nullptr)
    return {};
  // Save the offset, because timegm overwrites it.
  long offset = parts.tm_gmtoff;
  return Moment(std::chrono::seconds(timegm(&parts) - offset));
}

Moment wall_clock() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

} // namespace culprit::net
