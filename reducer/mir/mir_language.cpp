// MIR is reduced as text, so that it needs no back end in Culprit and works for every release.
#include "language.hpp"

#include "culprit/core/pattern.hpp"
#include "mir/passes.hpp"
#include "text/passes.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {
namespace {

using Cut = std::function<void(mir::Document &, Selection &)>;

/// An IMPLICIT_DEF is the least that an instruction can become, so each other one is clutter.
Cost cost_of_mir(std::string_view text) {
  Cost cost{.bytes = text.size()};
  bool in_body = false;
  for (std::string_view line : lines_of(text)) {
    if (!line.empty() && !line.starts_with(' ')) {
      in_body = line.starts_with("body:");
    } else if (line = trim(line);
               in_body && !line.empty() && !line.starts_with(';') && !line.starts_with("bb.") &&
               line != "}" && !line.starts_with("successors:") && !line.starts_with("liveins:")) {
      ++cost.instructions;
      cost.clutter += line.ends_with("IMPLICIT_DEF") ? 0 : 1;
    }
  }
  return cost;
}

/// Runs a text pass on the IR inside the document, but keeps all that the machine functions name.
Cut on_ir(const Clues &clues, void (*cut)(text::Draft &, Selection &)) {
  return [&clues, cut](mir::Document &document, Selection &selection) {
    static const Pattern name(R"(([@!](?:"[^"]*"|[\w.$-]+)))");
    static const Pattern roots(R"((?m)^\^roots = .*\n)");
    std::optional<std::string> ir = std::exchange(document.ir, std::nullopt);
    if (!ir)
      return;
    std::string with_roots =
        *ir + "\n^roots = of " + join(all_matches(document.print(), name), " ") + "\n";
    text::Draft draft(text::Document(with_roots), clues);
    // A function of the IR is needed only as the header of its machine function.
    for (text::Entity *function : draft.definitions())
      if (std::ranges::none_of(document.functions, [&](const mir::Function &one) {
            return replace_all(function->name().substr(1), "\"", "") == one.name;
          }))
        text::remove_body(*function);
    cut(draft, selection);
    document.ir = rewritten(draft.finish(), roots, "");
  };
}

void stub_bodies(text::Draft &draft, Selection &selection) {
  for (text::Entity *function : draft.definitions())
    if ((function->blocks.size() > 1 || function->blocks.front().instructions.size() > 1) &&
        selection.next())
      function->blocks = {{"", {draft.document.tokens_of("unreachable")}}};
}

void unused_entities(text::Draft &draft, Selection &selection) {
  // The last entity lists the roots.
  text::Entity roots = draft.document.entities.back();
  draft.document.entities.pop_back();
  text::unused_entities(draft, selection);
  draft.document.entities.push_back(roots);
}

class MirReducer {
public:
  MirReducer(Engine &engine, const Clues &clues) : engine_(engine), clues_(clues) {}

  void run() {
    if (!guess()) {
      engine_.note("the MIR is reduced by lines only, as it does not fail once it is split and "
                   "printed again");
      engine_.run(
          {line_pass(engine_, [](std::string_view line) { return line.starts_with(' '); })});
      return;
    }
    Cut whole_ir = [&](mir::Document &document, Selection &selection) {
      if (document.ir && !clues_.keeps_triple && selection.next())
        document.ir.reset();
    };
    engine_.run(
        {pass("functions", mir::functions), pass("references to the IR", mir::references_to_ir),
         pass("the IR", whole_ir), pass("bodies in the IR", on_ir(clues_, stub_bodies)),
         pass("flattening", mir::flatten), pass("blocks", mir::blocks),
         pass("instructions, keeping values", mir::instructions_keeping_values),
         pass("instructions", mir::instructions), pass("edges", mir::edges),
         pass("merging blocks", mir::merge_blocks),
         pass("bypassing instructions", mir::bypass_instructions),
         pass("merging registers", mir::merge_registers), pass("undef operands", mir::undef_uses),
         pass("implicit operands", mir::implicit_operands)});
    // These leave the instructions as they are, so they wait until those are few.
    engine_.run({pass("defaults", mir::defaults), pass("fields", mir::fields),
                 pass("entries of fields", mir::field_entries), pass("flags", mir::operand_flags),
                 pass("block headers", mir::block_headers), pass("the IR", whole_ir),
                 pass("metadata in the IR", on_ir(clues_, text::attachments)),
                 pass("entities of the IR", on_ir(clues_, unused_entities)),
                 pass("arguments in the IR", on_ir(clues_, text::unused_arguments)),
                 pass("keywords in the IR", on_ir(clues_, text::keywords)),
                 pass("attributes in the IR", on_ir(clues_, text::group_attributes))});
    engine_.try_detour(all_of({mir::renumber}));
  }

private:
  /// Cuts at once all that seldom matters. Returns whether the text still fails when it is printed.
  bool guess() {
    Cut focus = [&](mir::Document &document, Selection &) {
      if (std::ranges::count(document.functions, clues_.failure.function, &mir::Function::name) > 0)
        std::erase_if(document.functions, [&](const mir::Function &one) {
          return one.name != clues_.failure.function;
        });
    };
    Cut stubs = on_ir(clues_, stub_bodies);
    bool fails = engine_.try_detour(
                     all_of({focus, mir::references_to_ir, mir::defaults, stubs, mir::fields})) ||
                 engine_.try_detour(all_of({focus, mir::references_to_ir, mir::defaults, stubs})) ||
                 engine_.try_detour(all_of({focus})) || engine_.try_detour(all_of({}));
    if (fails)
      engine_.try_each({[&, &original = document()](const Stop *) {
        mir::Document copy = original;
        return mir::keep_named_instructions(copy, clues_.failure.message)
                   ? std::optional(copy.print())
                   : std::nullopt;
      }});
    return fails;
  }

  /// The engine's text, split again if it has changed.
  const mir::Document &document() {
    if (!document_ || version_ != engine_.version()) {
      document_.emplace(engine_.text());
      version_ = engine_.version();
    }
    return *document_;
  }

  Maker maker(const std::vector<Cut> &cuts, Range range) {
    return [cuts, range, &original = document()](const Stop *) {
      mir::Document copy = original;
      for (const Cut &cut : cuts) {
        Selection selection(range);
        cut(copy, selection);
      }
      return copy.print();
    };
  }

  Maker all_of(const std::vector<Cut> &cuts) { return maker(cuts, everything); }

  Pass pass(std::string_view name, const Cut &cut) {
    return {name,
            [this, cut] {
              mir::Document copy = document();
              Selection none({});
              cut(copy, none);
              return none.count();
            },
            [this, cut](Range range) { return maker({cut}, range); }};
  }

  Engine &engine_;
  const Clues &clues_;
  std::optional<mir::Document> document_;
  size_t version_ = 0;
};

/// llc verifies MIR as it reads it, and complains in the words that it has for a pass's output.
std::vector<Strings> validators(const Strings &command, const Failed &run) {
  static const Pattern describes_target(
      R"(^--?(mtriple|march|mcpu|mattr|target-abi|x|opaque-pointers)(=|$))");
  if (!contains(run.output, "Bad machine code") || !tool_name(command.front()).starts_with("llc"))
    return {};
  Strings verify{
      command.front(), "-run-pass=none", "-verify-machineinstrs", std::string(input_marker), "-o",
      "/dev/null"};
  for (size_t i = 1; i < command.size(); ++i)
    if (matches(command[i], describes_target)) {
      verify.push_back(command[i]);
      if (!contains(command[i], "=") && !contains(command[i], "opaque") && i + 1 < command.size())
        verify.push_back(command[++i]);
    }
  return {verify};
}

/// Each YAML document of a test, with the comments before it.
Strings documents_of(const std::string &test) {
  Strings documents(1);
  bool is_open = false;
  for (std::string_view line : lines_of(test)) {
    if (is_open && line.starts_with("---"))
      documents.emplace_back();
    is_open = !line.starts_with("...") &&
              (is_open || line.starts_with("---") || line.starts_with("name:"));
    documents.back().append(line).append("\n");
    if (line.starts_with("..."))
      documents.emplace_back();
  }
  return documents;
}

std::string cut_test_functions(const std::string &test, const std::string &kept,
                               Selection &selection) {
  static const Pattern name_of(R"re((?m)^name: *['"]?([^'"\s]+))re");
  std::string result;
  Strings gone;
  for (const std::string &document : documents_of(test)) {
    std::string name;
    bool goes = matches(document, name_of, &name) && name != kept && selection.next();
    if (goes)
      gone.push_back(name);
    for (std::string_view line : lines_of(document))
      if (!goes || is_lit_directive(line))
        result.append(line).append("\n");
  }
  for (const std::string &name : gone) {
    std::string symbol = "@" + RE2::QuoteMeta(name);
    std::string without = rewritten(
        result,
        Pattern(R"((?m)^ +define [^\n@]*)" + symbol + R"(\((?:[^\n]*\} *\n|(?s:.*?)^ +\} *\n))"),
        "");
    if (!matches(without, Pattern(symbol + R"(\b)")))
      result = without;
  }
  return result;
}

} // namespace

const Language mir_language{
    "MIR",
    ".mir",
    "#",
    cost_of_mir,
    [](Engine &engine, const Clues &clues) { MirReducer(engine, clues).run(); },
    validators,
    cut_test_functions};

} // namespace culprit::reducer
