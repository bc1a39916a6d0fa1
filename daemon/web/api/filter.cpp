#include "web/api/filter.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::web {
namespace {

/// Each word costs a pass over the tables.
constexpr size_t most_words = 10;
constexpr size_t most_bytes = 500;

} // namespace

Strings all_verdicts() {
  Strings names;
  for (auto verdict = static_cast<int>(bisect::Verdict::regression);
       verdict <= static_cast<int>(bisect::Verdict::inconclusive); ++verdict)
    names.emplace_back(name_of(static_cast<bisect::Verdict>(verdict)));
  return names;
}

store::CaseFilter filter_of(const Call &call, store::CaseFilter::State plain) {
  using enum store::CaseFilter::State;
  static const Pattern hash("^(?:[0-9a-fA-F]{4,64})?$");
  static const Pattern number(R"(^(?:#?([1-9]\d{0,8}))?$)");
  bool is_search = false;
  auto text = [&](const std::string &name) {
    std::string value(trim(call.request.parameter(name)));
    if (value.size() > most_bytes)
      throw Rejected(400, "the parameter '{}' is over {} bytes; search for less", name, most_bytes);
    is_search = is_search || !value.empty();
    return value;
  };
  store::CaseFilter filter{.words = text("q"),
                           .test = text("test"),
                           .commit = text("commit"),
                           .author = text("author"),
                           .builder = text("builder"),
                           .verdict = lower(text("verdict")),
                           .before = call.number("before", 0, any_key)};
  std::string digits;
  if (!matches(text("pull_request"), number, &digits))
    throw Rejected(400, "the parameter 'pull_request' must be a number");
  filter.pull_request = whole_number(digits).value_or(0);
  if (words_of(filter.words).size() > most_words)
    throw Rejected(400, "the parameter 'q' has over {} words; search for fewer", most_words);
  if (!matches(filter.commit, hash))
    throw Rejected(400, "the parameter 'commit' must be 4 or more hexadecimal digits of a hash");
  if (!filter.verdict.empty() && !has(all_verdicts(), filter.verdict))
    throw Rejected(400, "the parameter 'verdict' must be one of {}", join(all_verdicts(), ", "));
  const std::map<std::string, store::CaseFilter::State> states{
      {"open", open}, {"closed", closed}, {"all", all}, {"", is_search ? all : plain}};
  auto state = states.find(call.request.parameter("state"));
  if (state == states.end())
    throw Rejected(400, "the parameter 'state' must be open or closed, or all");
  filter.state = state->second;
  return filter;
}

} // namespace culprit::web
