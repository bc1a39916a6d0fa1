#include "unit_test_source.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// A parameterized case is `Prefix/Suite/Case/0` and a typed one `Suite/0/Case`, so any two parts
/// in their order may be the suite and the case.
std::string pattern_for(const std::string &name) {
  std::vector<std::string_view> parts = split(name, '/');
  Strings pairs{"$^"};
  for (size_t suite = 0; suite < parts.size(); ++suite)
    for (size_t test = suite + 1; test < parts.size(); ++test)
      pairs.push_back(fmt::format(R"({}\s*,\s*{})", RE2::QuoteMeta(piece(parts[suite])),
                                  RE2::QuoteMeta(piece(parts[test]))));
  return fmt::format(R"(TEST\w*\s*\(\s*(?:{})\s*\))", join(pairs, "|"));
}

} // namespace

UnitTestSource::UnitTestSource(const Repository &repository, const UnitTest &test)
    : repository_(repository), folder_(test.folder), definition_(pattern_for(test.name)) {}

bool UnitTestSource::defines_case(const Id &tree, const Change &file) {
  auto [known, is_new] = blobs_.try_emplace(file.after.id);
  if (is_new)
    known->second = matches(repository_.read(tree, file.path).value_or(""), definition_);
  return known->second;
}

const std::string &UnitTestSource::file_in(const Id &tree) {
  Id folder = repository_.entry(tree, folder_).id;
  auto [known, is_new] = files_.try_emplace(folder);
  if (is_new && !folder.empty())
    for (const Change &file : repository_.changes({}, folder))
      if (known->second.empty() && file.path.ends_with(".cpp") && defines_case(folder, file))
        known->second = folder_ + "/" + file.path;
  return known->second;
}

} // namespace culprit::bisect
