#include "runners/local_config.hpp"

#include "builds/needs.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

std::optional<CouldNotRun> local_obstacle(const Repository &repository, const Id &tree,
                                          const std::string &test, const BuildConfig &config) {
  static const Pattern comment(R"((?m)(?:^|\s)#.*$)");
  // These say only which files are tests.
  static const Pattern harmless(
      R"(^\s*config\.(?:suffixes|excludes) *(?:\+?= *|\.add\()[\[({]?[-\w\s.,'"+]*[\])}]?\s*?\n)");
  static const Pattern constant(R"(^\s*config\.unsupported *= *(True|False) *\r?\n)");
  static const Pattern by_back_end(
      R"(^\s*(?:if +(?:not +)?["'](\w+)["'] +(?:not +)?in +config\.root\.targets:)"
      R"(\s+config\.unsupported *= *True|)"
      R"(config\.unsupported *= *["'](\w+)["'] +not +in +config\.root\.targets) *\r?\n)");
  std::optional<CouldNotRun> obstacle;
  for (const auto &[path, text] : local_configurations(repository, tree, test)) {
    std::string code = rewritten(text, comment, "") + "\n";
    for (re2::StringPiece rest(code); !trim({rest.data(), rest.size()}).empty();) {
      const char *start = rest.data();
      std::string first;
      std::string second;
      if (RE2::Consume(&rest, constant, &first)) {
        obstacle = CouldNotRun{path + " makes it unsupported", true};
        if (first == "False")
          obstacle.reset();
      } else if (RE2::Consume(&rest, by_back_end, &first, &second) &&
                 contains({start, rest.data()}, "not ")) {
        if (!config.back_ends.empty() && !has(config.back_ends, first + second))
          obstacle = CouldNotRun{fmt::format("{} asks for the back end {}", path, first + second)};
      } else if (rest.data() != start || !RE2::Consume(&rest, harmless)) {
        return CouldNotRun{
            fmt::format("only lit can read {}, and this tree has no lit of its own", path)};
      }
    }
  }
  return obstacle;
}

} // namespace culprit::bisect
