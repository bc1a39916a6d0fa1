#include "web/call.hpp"

#include "triage/json.hpp"

#include <charconv>

namespace culprit::web {

store::Case Call::the_case() const {
  if (std::optional<store::Case> found = store.find_case(keys.front()))
    return *found;
  throw Rejected(404, "there is no case {}; old ones are removed", keys.front());
}

std::int64_t Call::number(const std::string &name, std::int64_t absent, std::int64_t most) const {
  std::string text = request.parameter(name);
  if (text.empty())
    return absent;
  std::optional<std::int64_t> value = whole_number(text);
  if (!value || *value < 1 || *value > most)
    throw Rejected(400, "the parameter '{}' must be a number from 1 to {}", name, most);
  return *value;
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t value = 0;
  const char *end = std::to_address(text.end());
  auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc() || stop != end || text.starts_with('-'))
    return std::nullopt;
  return value;
}

Response json_response(const boost::json::object &object, unsigned status) {
  return {.status = status, .body = triage::text_of(object)};
}

} // namespace culprit::web
