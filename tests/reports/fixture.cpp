#include "reports/fixture.hpp"

#include "support/tools.hpp"

namespace culprit::testing {
namespace {

constexpr std::string_view divider = "--- report ---\n";

fs::path folder() { return source_path("tests/fixtures/reports"); }

} // namespace

void Fixture::save() const { write_file(path, origin + expected + std::string(divider) + text); }

Fixture fixture(const std::string &name) {
  fs::path path = folder() / (name + ".txt");
  std::string file = read_file(path);
  size_t facts = file.find('\n') + 1;
  size_t end = file.find(divider);
  if (!file.starts_with("# ") || end == std::string::npos)
    throw Error("{} needs a comment on its first line, and a line `{}` before the report",
                path.string(), trim(divider));
  return {path, name, file.substr(0, facts), file.substr(facts, end - facts),
          file.substr(end + divider.size())};
}

std::vector<Fixture> all_fixtures() {
  std::vector<Fixture> fixtures;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder()))
    if (entry.path().extension() == ".txt")
      fixtures.push_back(fixture(entry.path().lexically_relative(folder()).replace_extension()));
  std::ranges::sort(fixtures, {}, &Fixture::name);
  return fixtures;
}

} // namespace culprit::testing
