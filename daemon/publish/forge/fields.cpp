#include "fields.hpp"

#include <ctime>

namespace culprit::publish {
namespace {

const Json *field(const Json &json, std::string_view pointer) {
  boost::json::error_code ignored;
  return json.find_pointer(pointer, ignored);
}

} // namespace

std::string text_at(const Json &json, std::string_view pointer) {
  const Json *found = field(json, pointer);
  return found && found->is_string() ? std::string(found->get_string()) : "";
}

std::int64_t number_at(const Json &json, std::string_view pointer) {
  const Json *found = field(json, pointer);
  return found && found->is_int64() ? found->get_int64() : 0;
}

Moment time_at(const Json &json, std::string_view pointer) {
  std::tm parts{};
  if (strptime(text_at(json, pointer).c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) == nullptr)
    return {};
  long offset = parts.tm_gmtoff; // which timegm overwrites
  return Moment(std::chrono::seconds(timegm(&parts) - offset));
}

Moment wall_clock() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

} // namespace culprit::publish
