// The parser of a lit test's directives: whatever it accepts starts only allowed tools.
#include "target.hpp"

#include "culprit/core/lit.hpp"

void culprit::fuzz::try_input(std::string_view input) {
  static const Strings allowed = lit::default_allowed_tools();
  static const lit::Features features{"asserts", "x86-registered-target", "target=x86_64-linux"};
  lit::evaluate(input, features);
  auto parsed = lit::parse(input, allowed);
  if (const auto *refusal = std::get_if<CouldNotRun>(&parsed)) {
    require(!refusal->reason.empty(), "a refusal has a reason");
    return;
  }
  const auto &test = std::get<lit::Test>(parsed);
  for (const lit::RunLine &line : test.run_lines)
    for (const lit::Pipeline &pipeline : line.pipelines)
      for (const lit::Step &step : pipeline.steps)
        require(!step.argv.empty() && has(allowed, step.argv.front()), "a step's tool is allowed");
  for (const Strings &conditions : {test.xfail, test.required, test.unsupported})
    for (const std::string &condition : conditions)
      lit::evaluate(condition, features);
}
