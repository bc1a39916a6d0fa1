// Values as JSON and back, for the database and for the worker's pipe. The names here are a stored
// format: rename none. A key that is absent keeps its default, so fields may be added.
#pragma once

#include "culprit/bisect/json_fields.hpp"
#include "culprit/core/error.hpp"
#include "triage/triage.hpp"

#include <boost/json.hpp>

namespace culprit {
namespace bisect {
BOOST_DESCRIBE_ENUM(Verdict, regression, fixed, collision, bad_test, own_change, preexisting,
                    stale_build, not_reproduced, flaky, infrastructure, inconclusive)
BOOST_DESCRIBE_ENUM(Advice, none, revert, fix_forward, fix_test, clean_builder, investigate)
BOOST_DESCRIBE_ENUM(Evidence, none, revert, parent, apply, history)
BOOST_DESCRIBE_STRUCT(Suspicion, (), (commit, score, reasons))
BOOST_DESCRIBE_STRUCT(Commit, (), (id, tree, parent, subject, message, author, time))
BOOST_DESCRIBE_STRUCT(ProbeRecord, (),
                      (probe, failures, passes, other, probe_builder, has_other_failure))
BOOST_DESCRIBE_STRUCT(RevertTrial, (),
                      (commit, green, obstacle, dependents, together_with, other_tests,
                       newly_failing, tests_left_out, is_unknown))
BOOST_DESCRIBE_STRUCT(Finding, (),
                      (verdict, advice, evidence, culprit, related, candidates, reason, notes,
                       failure, fails_on, passes_on, reverts, probes, builds, rounds, probe_builder,
                       before_fix, collided_with, broken_again_by, tip_is_clear, also_breaking))
} // namespace bisect
namespace reducer {
BOOST_DESCRIBE_STRUCT(Size, (), (instructions, bytes))
BOOST_DESCRIBE_STRUCT(Result, (),
                      (signature, command, run_line, tool_runs, finished, before, after,
                       checked_on_good, flaky, difference, notes, language, test))
} // namespace reducer
namespace reports {
BOOST_DESCRIBE_STRUCT(ReportedFailure, (), (suite, test, lossy_name, output, failure, unit_case))
} // namespace reports
namespace triage {
BOOST_DESCRIBE_STRUCT(CitedBuild, (), (url, commit, failed))
BOOST_DESCRIBE_STRUCT(Reproducer, (), (file, text, result, fails_on, passes_on))
BOOST_DESCRIBE_STRUCT(Diagnosis, (),
                      (tests, finding, commits, reproducer, revert, revert_patch, command,
                       has_run_each_test, history, suspects))
} // namespace triage
} // namespace culprit

namespace culprit::codec {

namespace json = boost::json;

template <typename T, typename Visit> void for_each_member(const Visit &visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<T, boost::describe::mod_public>>(
      visit);
}

template <typename Enum> Enum enum_named(const std::string &name) {
  Enum value{};
  if (!boost::describe::enum_from_string(name.c_str(), value))
    throw Error("'{}' is no name that this release of Culprit knows", name);
  return value;
}

template <typename T>
concept Described = boost::describe::has_describe_members<T>::value;
template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept Variant = requires { std::declval<T>().valueless_by_exception(); };
template <typename T>
concept Text = std::same_as<T, std::string> || std::same_as<T, fs::path>;

template <typename T> json::value to_value(const T &from) {
  if constexpr (Text<T>) {
    return json::value(std::string(from));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return json::value(from);
  } else if constexpr (std::same_as<T, Seconds>) {
    return json::value(from.count());
  } else if constexpr (std::is_enum_v<T>) {
    return json::value(boost::describe::enum_to_string(from, ""));
  } else if constexpr (Optional<T>) {
    return from ? to_value(*from) : json::value();
  } else if constexpr (Variant<T>) {
    return json::array{from.index(),
                       std::visit([](const auto &held) { return to_value(held); }, from)};
  } else if constexpr (Described<T>) {
    json::object object;
    for_each_member<T>([&](auto member) { object[member.name] = to_value(from.*member.pointer); });
    return object;
  } else if constexpr (requires { typename T::mapped_type; }) {
    json::object object;
    for (const auto &[key, item] : from)
      object[key] = to_value(item);
    return object;
  } else {
    json::array array;
    for (const auto &item : from)
      array.push_back(to_value(item));
    return array;
  }
}

template <typename T> void fill(T &into, const json::value &from) {
  if constexpr (Text<T>) {
    into = std::string(from.as_string());
  } else if constexpr (std::same_as<T, bool>) {
    into = from.as_bool();
  } else if constexpr (std::is_arithmetic_v<T>) {
    into = from.to_number<T>();
  } else if constexpr (std::same_as<T, Seconds>) {
    into = Seconds(from.to_number<double>());
  } else if constexpr (std::is_enum_v<T>) {
    into = enum_named<T>(std::string(from.as_string()));
  } else if constexpr (Optional<T>) {
    into.reset();
    if (!from.is_null())
      fill(into.emplace(), from);
  } else if constexpr (Variant<T>) {
    boost::mp11::mp_with_index<std::variant_size_v<T>>(
        from.at(0).to_number<size_t>(),
        [&](auto index) { fill(into.template emplace<index>(), from.at(1)); });
  } else if constexpr (Described<T>) {
    for_each_member<T>([&](auto member) {
      if (const json::value *value = from.as_object().if_contains(member.name))
        fill(into.*member.pointer, *value);
    });
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const json::key_value_pair &pair : from.as_object())
      fill(into[std::string(pair.key())], pair.value());
  } else {
    into.clear();
    for (const json::value &value : from.as_array()) {
      typename T::value_type item;
      fill(item, value);
      into.insert(into.end(), std::move(item));
    }
  }
}

/// One line. Bytes that are not UTF-8 are kept as they are.
template <typename T> std::string encode(const T &value) {
  return json::serialize(to_value(value));
}

template <typename T> T decode(std::string_view text) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  T value;
  fill(value, json::parse(text, {}, options));
  return value;
}

} // namespace culprit::codec
