#include "wrong_code/guilty_pass.hpp"

#include "command/pipeline.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

constexpr size_t no_limit = 1'000'000'000;

Strings limited(Strings command, size_t limit) {
  command.push_back(fmt::format("-opt-bisect-limit={}", limit));
  return command;
}

Strings passes_run(ProgramJudge &judge, const Strings &command, const std::string &text) {
  static const Pattern running(R"((?m)^BISECT: running pass \(\d+\) (.*?) on )");
  return all_matches(judge.run(limited(printing_program(command), no_limit), text).err, running);
}

/// How many pairs of letters the name in a pipeline shares with the name of a class, for its
/// length.
double likeness(const std::string &name, const std::string &class_name) {
  std::string letters = replace_all(name.substr(0, name.find('<')), "-", "");
  size_t shared = 0;
  for (size_t i = 0; i + 1 < letters.size(); ++i)
    shared += contains(lower(class_name), letters.substr(i, 2)) ? 1 : 0;
  return static_cast<double>(shared) / static_cast<double>(letters.size() + class_name.size());
}

/// For each pass of the pipeline, one that has only that pass in its adaptors.
Strings single_passes(const std::string &pipeline) {
  Selection counting({});
  without_passes(pipeline, counting);
  Strings singles;
  for (size_t i = 0; i < counting.count(); ++i) {
    Selection later({i + 1, counting.count()});
    Selection earlier({0, i});
    add_new(singles, {without_passes(without_passes(pipeline, later), earlier)});
  }
  return singles;
}

} // namespace

std::optional<GuiltyPass> find_guilty_pass(ProgramJudge &judge, const Strings &command,
                                           const std::string &text) {
  std::optional<Behaviour> right = judge.right_behaviour(text);
  auto is_wrong = [&](size_t limit) {
    // A pass that adds undefined behaviour is guilty, and not the later one that exploits it.
    if (!makes_object(command) &&
        interpret_program(judge.run(printing_program(limited(command, limit)), text).out,
                          max_interpreted_steps, nullptr)
                .end == Interpretation::End::undefined)
      return true;
    return judge.compiled_behaviour(limited(command, limit), text) != right;
  };
  Strings passes = passes_run(judge, command, text);
  if (passes.empty() || is_wrong(0))
    return std::nullopt;
  size_t last_right = 0;
  size_t first_wrong = passes.size();
  while (last_right + 1 < first_wrong) {
    size_t middle = (last_right + first_wrong) / 2;
    (is_wrong(middle) ? first_wrong : last_right) = middle;
  }
  return GuiltyPass{passes[first_wrong - 1], first_wrong};
}

std::optional<IsolatedPass> isolate_pass(ProgramJudge &judge, const Strings &command,
                                         const std::string &text, const GuiltyPass &guilty) {
  auto output_of = [&](const Strings &printing) {
    ProcessResult run = judge.run(printing, text);
    return run.ending.succeeded() ? std::optional(run.out) : std::nullopt;
  };
  Strings spelled_out =
      makes_object(command) ? Strings() : with_spelled_out_pipeline(command, output_of);
  std::optional<std::string> before =
      spelled_out.empty() ? std::nullopt
                          : output_of(printing_ir(limited(command, guilty.position - 1)));
  if (!before)
    return std::nullopt;
  // Only a run tells which class a name stands for, so the names that look like it come first.
  Strings singles = single_passes(pipeline_of(spelled_out));
  std::ranges::stable_sort(singles, std::greater(), [&](const std::string &single) {
    return likeness(innermost_pass(single), guilty.name);
  });
  for (const std::string &single : singles) {
    std::string pass = innermost_pass(single);
    std::string name = pass.substr(0, pass.find('<'));
    Strings alone = with_pipeline(spelled_out, single);
    if (Strings run = passes_run(judge, alone, *before); !has(run, guilty.name) && !has(run, name))
      continue;
    std::string after = judge.run(printing_ir(alone), *before).out;
    for (const std::string &shorter : {name, pass})
      if (Strings other = with_pipeline(spelled_out, shorter);
          judge.run(printing_ir(other), *before).out == after)
        return IsolatedPass{name, other, *before};
    return IsolatedPass{name, alone, *before};
  }
  return std::nullopt;
}

} // namespace culprit::reducer
