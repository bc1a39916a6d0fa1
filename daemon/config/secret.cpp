#include "config/secret.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"

#include <cstdlib>
#include <cstring>
#include <map>

namespace culprit::config {

Secret Secret::in_file(std::string key, fs::path file) {
  Secret secret;
  secret.key_ = std::move(key);
  secret.file_ = std::move(file);
  return secret;
}

Secret Secret::in_environment(std::string key, const std::string &variable) {
  // Values are remembered after they are unset, because two keys may name the same variable.
  static std::map<std::string, std::string> taken;
  if (char *value = std::getenv(variable.c_str())) {
    taken[variable] = value;
    // Overwrite the value: /proc/PID/environ shows the initial environment even after unsetenv.
    explicit_bzero(value, std::strlen(value));
    unsetenv(variable.c_str());
  }
  Secret secret;
  secret.key_ = std::move(key);
  secret.variable_ = variable;
  secret.value_ = taken[variable];
  return secret;
}

std::string Secret::reveal() const {
  std::string value;
  try {
    value = trim(file_.empty() ? value_ : read_file(file_));
  } catch (const Error &error) {
    throw Error("the secret '{}' is missing: {}", key_, error.what());
  }
  if (value.empty())
    throw Error("the secret '{}' is empty; put it into {}", key_,
                file_.empty() ? "the environment variable " + variable_ : file_.string());
  return value;
}

} // namespace culprit::config
