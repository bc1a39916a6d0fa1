#include "config/value.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

#include <cstdlib>

namespace culprit::config {

fs::path from_environment(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

void Value::refuse(std::string_view problem) const {
  throw Error("{}:{}: {}", file_.string(), node_.source().begin.line, problem);
}

void Value::must_be(std::string_view what) const {
  refuse(fmt::format("'{}' must be {}", key_, what));
}

std::string Value::text() const {
  if (!node_.is_string() || node_.ref<std::string>().empty())
    must_be("text in quotes");
  return node_.ref<std::string>();
}

std::string Value::identifier() const {
  return node_.is_integer() ? std::to_string(node_.ref<int64_t>()) : text();
}

Strings Value::texts() const {
  const toml::array *array = node_.as_array();
  if (array == nullptr || (!array->empty() && !array->is_homogeneous(toml::node_type::string)))
    must_be(R"(a list of texts, such as ["a", "b"])");
  Strings result;
  for (const toml::node &item : *array)
    result.push_back(item.ref<std::string>());
  return result;
}

bool Value::flag() const {
  if (!node_.is_boolean())
    must_be("true or false, without quotes");
  return node_.ref<bool>();
}

fs::path Value::resolve(const std::string &path) const {
  if (path.starts_with("~/"))
    return from_environment("HOME") / path.substr(2);
  return (fs::absolute(file_).parent_path() / path).lexically_normal();
}

std::vector<fs::path> Value::paths() const {
  std::vector<fs::path> result;
  for (const std::string &path : texts())
    result.push_back(resolve(path));
  return result;
}

Strings Value::paths_in_tree() const {
  Strings paths = texts();
  for (std::string &path : paths) {
    path = (fs::path(path) / "").lexically_normal().parent_path();
    if (path.empty() || path.starts_with('/') || path.starts_with("..") || contains(path, "*"))
      must_be(R"(a list of paths from the repository's root, such as ["llvm/test/MC"])");
  }
  return paths;
}

std::string Value::url() const {
  static const Pattern form(R"(^(https?://[^/?#@\s]+(?:/[^?#\s]*?)?)/*(?:#/?)?$)");
  std::string url;
  if (!matches(text(), form, &url))
    must_be(R"(an http or https URL with no password, query or fragment)");
  while (url.ends_with('/'))
    url.pop_back();
  return url;
}

Secret Value::secret() const {
  const toml::table *table = node_.as_table();
  if (table != nullptr && table->size() == 1) {
    if (const toml::node *file = table->get("file"))
      return Secret::in_file(key_, Value(file_, key_ + ".file", *file).path());
    if (const toml::node *variable = table->get("env"))
      return Secret::in_environment(key_, Value(file_, key_ + ".env", *variable).text());
  }
  must_be(R"({ file = "PATH" } or { env = "NAME" }; the secret itself does not belong here)");
}

unsigned Value::count(unsigned least) const {
  if (!node_.is_integer() || std::cmp_less(node_.ref<int64_t>(), least) ||
      node_.ref<int64_t>() > 1'000'000)
    must_be(fmt::format("a whole number from {} to 1000000", least));
  return static_cast<unsigned>(node_.ref<int64_t>());
}

double Value::amount() const {
  double value = node_.is_number() ? node_.value_or(0.0) : 0;
  if (!(value > 0) || value > 1e6)
    must_be("a number above 0, and at most 1000000");
  return value;
}

} // namespace culprit::config
