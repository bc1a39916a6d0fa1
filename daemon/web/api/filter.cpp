#include "web/api/filter.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::web {
namespace {

/// Each word costs a pass over the tables.
constexpr size_t most_words = 10;
constexpr size_t most_bytes = 500;

/// People paste a test as lit prints it or by its path, and a commit or a pull request as a link.
std::string as_stored(const std::string &text) {
  static const Pattern lit_prefix(R"(^(?:[A-Z]+: )?(?:LLVM :: )?)");
  static const Pattern lit_count(R"( \(\d+ of \d+\)$)");
  static const Pattern punctuation(R"(^['"`(<\[]+|['"`)>\],.:]+$)");
  static const Pattern pull_request(R"(^https?://.*/pulls?/(\d+)(?:[/?#].*)?$)");
  static const Pattern commit(R"(^https?://.*/commit/([0-9a-f]+).*$)");
  static const Pattern test_folder(R"(^(?:.*/)?test/(.+)$)");
  Strings words;
  for (std::string word : words_of(rewritten(rewritten(text, lit_prefix, ""), lit_count, ""))) {
    if (std::string bare = rewritten(word, punctuation, ""); !bare.empty())
      word = bare;
    if (std::string part; matches(word, pull_request, &part))
      word = "#" + part;
    else if (matches(word, commit, &part) || matches(word, test_folder, &part))
      word = part;
    words.push_back(word);
  }
  return join(words, " ");
}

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
  store::CaseFilter filter{.words = as_stored(text("q")),
                           .test = as_stored(text("test")),
                           .commit = as_stored(text("commit")),
                           .author = text("author"),
                           .builder = text("builder"),
                           .verdict = lower(text("verdict")),
                           .before = call.number("before", 0, any_key)};
  std::string digits;
  if (!matches(as_stored(text("pull_request")), number, &digits))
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
