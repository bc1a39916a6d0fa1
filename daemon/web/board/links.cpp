#include "web/board/links.hpp"

#include "culprit/core/pattern.hpp"
#include "web/board/page.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace culprit::web {
namespace {

/// GitHub's API has a host of its own. That of GitHub Enterprise or Gitea is a path on the site.
std::string site_of(const config::Forge &forge) {
  static const Pattern own_host(R"(^https://api\.(github\.com|[\w-]+\.ghe\.com)$)");
  static const Pattern path(R"(/api/v\d+$)");
  return forge.repository.empty()
             ? ""
             : rewritten(rewritten(forge.api_url, own_host, R"(https://\1)"), path, "");
}

} // namespace

json::value link_to(std::string_view url) { return known(is_web_url(url) ? url : ""); }

std::string query_of(const Fields &parameters) {
  Strings pairs;
  for (const auto &[name, value] : parameters)
    if (!value.empty())
      pairs.push_back(name + "=" + boost::urls::encode(value, boost::urls::unreserved_chars));
  return "?" + join(pairs, "&");
}

Links::Links(const Call &call)
    : is_github_(call.config.forge.kind == config::Forge::Kind::github),
      repository_(call.config.forge.repository), site_(site_of(call.config.forge)),
      root_(root_of(call.request)) {}

json::value Links::on_forge(const std::string &path) const {
  return link_to(site_.empty() ? "" : fmt::format("{}/{}/{}", site_, repository_, path));
}

json::value Links::commit(const std::string &hash) const {
  if (hash.empty())
    return nullptr;
  return json::object{{"short", abbreviated(hash)}, {"href", on_forge("commit/" + hash)}};
}

json::value Links::pull_request(long number) const {
  if (number == 0)
    return nullptr;
  return json::object{
      {"number", number},
      {"href", on_forge(fmt::format("{}/{}", is_github_ ? "pull" : "pulls", number))}};
}

json::value Links::author(const std::string &name, const std::string &commit) const {
  Strings words = words_of(name);
  if (words.empty())
    return nullptr;
  json::value href(root_ + "search" + query_of({{"author", name}}));
  if (!site_.empty() && is_github_)
    href =
        link_to(site_ + "/search" +
                query_of({{"type", "commits"},
                          {"q", fmt::format(R"(repo:{} author-name:"{}")", repository_, name)}}));
  else if (!site_.empty())
    // Gitea's search takes one word for an author.
    href = on_forge(fmt::format(
        "commits/commit/{}/search{}", commit,
        query_of({{"q", "author:" + std::ranges::max(words, {}, &std::string::size)}})));
  return json::object{{"name", name}, {"href", href}};
}

} // namespace culprit::web
