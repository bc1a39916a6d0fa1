// Where the names on a page lead. Each result is for the template of the same name, and has a null
// `href` where there is nothing to link to.
#pragma once

#include "web/api/objects.hpp"
#include "web/call.hpp"

namespace culprit::web {

/// The URL if a page may link to it, or else null.
json::value link_to(std::string_view url);
/// `?a=1&b=2`, without the parameters that are empty.
std::string query_of(const Fields &parameters);

class Links {
public:
  explicit Links(const Call &call);

  // Each is null for an empty or zero argument.
  json::value commit(const std::string &hash) const;
  json::value pull_request(long number) const;
  /// Leads to the author's commits on the forge, or else to their cases on the board.
  json::value author(const std::string &name, const std::string &commit) const;

private:
  json::value on_forge(const std::string &path) const;

  bool is_github_;
  std::string repository_;
  std::string site_; ///< the forge's own pages; empty if there is no forge
  std::string root_;
};

} // namespace culprit::web
