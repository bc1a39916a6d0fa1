#include "cli/config.hpp"

#include "culprit/core/error.hpp"

#include <toml++/toml.h>

#include <cstdlib>
#include <map>

namespace culprit::cli {
namespace {

fs::path from_environment(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path default_state_dir() {
  if (fs::path state = from_environment("XDG_STATE_HOME"); state.is_absolute())
    return state / "culprit";
  fs::path home = from_environment("HOME");
  return home.empty() ? home : home / ".local/state/culprit";
}

/// One key's value, read as the type that the key wants.
class Value {
public:
  Value(const fs::path &file, std::string key, const toml::node &node)
      : file_(file), key_(std::move(key)), node_(node) {}

  [[noreturn]] void refuse(std::string_view problem) const {
    throw Error("{}:{}: {}", file_.string(), node_.source().begin.line, problem);
  }

  std::string text() const {
    if (!node_.is_string() || node_.ref<std::string>().empty())
      must_be("text in quotes");
    return node_.ref<std::string>();
  }

  /// A relative path starts from the configuration's own folder.
  fs::path path() const {
    std::string value = text();
    if (value.starts_with("~/"))
      return from_environment("HOME") / value.substr(2);
    return (fs::absolute(file_).parent_path() / value).lexically_normal();
  }

  Strings texts() const {
    const toml::array *array = node_.as_array();
    if (array == nullptr || (!array->empty() && !array->is_homogeneous(toml::node_type::string)))
      must_be(R"(a list of texts, such as ["a", "b"])");
    Strings result;
    for (const toml::node &item : *array)
      result.push_back(item.ref<std::string>());
    return result;
  }

  Strings paths_in_tree() const {
    Strings paths = texts();
    for (std::string &path : paths) {
      path = (fs::path(path) / "").lexically_normal().parent_path();
      if (path.empty() || path.starts_with('/') || path.starts_with("..") || contains(path, "*"))
        must_be(R"(a list of paths from the repository's root, such as ["llvm/test/MC"])");
    }
    return paths;
  }

  unsigned count() const {
    if (!node_.is_integer() || node_.ref<int64_t>() < 0 || node_.ref<int64_t>() > 1'000'000)
      must_be("a whole number from 0 to 1000000");
    return static_cast<unsigned>(node_.ref<int64_t>());
  }

  double amount() const {
    double value = node_.is_number() ? node_.value_or(0.0) : 0;
    if (!(value > 0) || value > 1e6)
      must_be("a number above 0, and at most 1000000");
    return value;
  }

  std::uint64_t gibibytes() const { return static_cast<std::uint64_t>(amount() * (1U << 30U)); }

private:
  [[noreturn]] void must_be(std::string_view what) const {
    refuse(fmt::format("'{}' must be {}", key_, what));
  }

  const fs::path &file_;
  std::string key_;
  const toml::node &node_;
};

using Setter = void (*)(Config &, const Value &);

const std::map<std::string, Setter> &setters() {
  static const std::map<std::string, Setter> table{
      {"repo", [](Config &c, const Value &v) { c.repo = v.path(); }},
      {"state_dir", [](Config &c, const Value &v) { c.build.state_dir = v.path(); }},
      {"build.cmake_args", [](Config &c, const Value &v) { c.build.cmake_args = v.texts(); }},
      {"build.exclude", [](Config &c, const Value &v) { c.build.exclude = v.paths_in_tree(); }},
      {"build.jobs", [](Config &c, const Value &v) { c.build.jobs = v.count(); }},
      {"build.ccache_dir", [](Config &c, const Value &v) { c.build.ccache_dir = v.path(); }},
      {"build.keep_gib", [](Config &c, const Value &v) { c.build.keep_bytes = v.gibibytes(); }},
      {"test.allowed_tools", [](Config &c, const Value &v) { c.test.allowed_tools = v.texts(); }},
      {"test.features",
       [](Config &c, const Value &v) {
         for (const std::string &feature : v.texts())
           c.test.features.insert(feature);
       }},
      {"test.llvm_bin", [](Config &c, const Value &v) { c.test.installed_llvm = v.path(); }},
      {"test.timeout", [](Config &c, const Value &v) { c.test.limits.time = Seconds(v.amount()); }},
      {"test.memory_gib", [](Config &c, const Value &v) { c.test.limits.memory = v.gibibytes(); }},
      {"search.look_back", [](Config &c, const Value &v) { c.look_back = v.count(); }},
      {"search.tip", [](Config &c, const Value &v) { c.tip = v.text(); }},
  };
  return table;
}

void apply(Config &config, const fs::path &file, const toml::table &table,
           const std::string &prefix) {
  for (const auto &[name, node] : table) {
    std::string key = prefix + std::string(name.str());
    Value value(file, key, node);
    Strings known;
    bool is_section = false;
    for (const auto &[other, setter] : setters()) {
      known.push_back(other);
      is_section = is_section || other.starts_with(key + ".");
    }
    if (auto setter = setters().find(key); setter != setters().end())
      setter->second(config, value);
    else if (node.is_table() && (is_section || !node.as_table()->empty()))
      apply(config, file, *node.as_table(), key + ".");
    else
      value.refuse(fmt::format("unknown key '{}'; use one of {}", key, join(known, ", ")));
  }
}

} // namespace

Config load_config(const fs::path &file) {
  Config config;
  config.build.state_dir = default_state_dir();
  config.test.installed_llvm = CULPRIT_LLVM_BIN;
  if (file.empty())
    return config;
  std::string text = read_file(file);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error("{} is in UTF-16, and TOML must be UTF-8; save it again as UTF-8", file.string());
  try {
    apply(config, file, toml::parse(text), "");
  } catch (const toml::parse_error &error) {
    throw Error("{}:{}: this is not valid TOML: {}", file.string(), error.source().begin.line,
                error.description());
  }
  return config;
}

} // namespace culprit::cli
