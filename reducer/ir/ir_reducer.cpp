#include "ir/ir_reducer.hpp"

#include "ir/editor.hpp"
#include "ir/guesses.hpp"
#include "ir/module.hpp"

namespace culprit::reducer {
namespace {

/// Below this many instructions, splitting a module into separate functions costs more runs than it
/// saves.
constexpr size_t min_instructions_to_take_apart = 12;
constexpr size_t max_bytes_to_count_at_once = 8000;

/// Empty if a pass crashes.
std::vector<size_t> count_all_items(const ParsedModule &module, std::span<const IrPass> table,
                                    const Clues &clues) {
  auto count = [&] {
    Editor editor(module.get(), clues);
    std::string numbers;
    for (const IrPass &pass : table) {
      Selection none({});
      pass.cut(editor, none);
      numbers += std::to_string(none.count()) + " ";
    }
    return numbers;
  };
  std::vector<size_t> counts;
  for (const std::string &number : words_of(in_fork(count, nullptr).value_or("")))
    counts.push_back(std::stoul(number));
  return counts;
}

class IrReducer {
public:
  IrReducer(Engine &engine, const Clues &clues)
      : engine_(engine), clues_(clues), function_(clues.failure.function) {}

  bool run() {
    if (!module())
      return false;
    // An older tool cannot read some of the attributes and flags that the linked LLVM prints.
    auto bare = maker([this](llvm::Module &m) { return guesses::undecorated(m, clues_); });
    if (!(clues_.runs_main ? engine_.try_detour(bare) : guess()) &&
        !engine_.try_detour(maker(print)) && !engine_.try_detour(bare))
      return false;
    std::vector<IrPass> table(clues_.first_passes.begin(), clues_.first_passes.end());
    std::ranges::copy(ir_passes(), std::back_inserter(table));
    std::vector<Pass> passes;
    passes.reserve(table.size());
    for (const IrPass &pass : table)
      passes.push_back({pass.name,
                        [&] { return count(table, static_cast<size_t>(&pass - table.data())); },
                        [&](Range range) -> Maker {
                          return [&, range, &parsed = module()](const Stop *stop) {
                            return cut_items(parsed, pass, range, clues_, stop);
                          };
                        },
                        pass.alternatives, pass.only_tidies});
    engine_.run(passes);
    return true;
  }

private:
  /// Returns the engine's text as a module, parsing it again if it has changed.
  const ParsedModule &module() {
    if (!module_ || version_ != engine_.version()) {
      module_.reset();
      counts_.clear();
      module_.emplace(engine_.text());
      version_ = engine_.version();
      if (!engine_.function().empty())
        function_ = engine_.function();
    }
    return *module_;
  }

  /// A fork costs more than counting in a small module, so there one fork counts for all passes.
  size_t count(std::span<const IrPass> table, size_t index) {
    if (!module())
      return 0;
    if (counts_.empty() && engine_.text().size() <= max_bytes_to_count_at_once && !clues_.runs_main)
      counts_ = count_all_items(module(), table, clues_);
    return counts_.empty() ? count_items(module(), table[index], clues_) : counts_[index];
  }

  template <typename Edit> Maker maker(Edit edit) {
    return [edit, &parsed = module()](const Stop *stop) {
      return parsed ? in_fork([&] { return edit(parsed.get()); }, stop) : std::nullopt;
    };
  }

  bool focus() {
    auto only = [&](bool with_callees) {
      return maker([=, this](llvm::Module &m) {
        return guesses::only_function(m, clues_, function_, with_callees);
      });
    };
    return engine_.try_each({only(false), only(true)});
  }

  bool guess() {
    size_t before = engine_.version();
    auto slices = [&](unsigned depth) {
      return maker(
          [=, this](llvm::Module &m) { return guesses::slices(m, clues_, function_, depth); });
    };
    bool sliced = engine_.try_each({slices(0), slices(2)});
    // Once each part is a function of its own, the next failure names the one that triggers it.
    auto take_apart = [&](auto parts) {
      return engine_.cost().instructions >= min_instructions_to_take_apart &&
             engine_.try_detour(maker([=, this](llvm::Module &m) { return parts(m, function_); }));
    };
    if (!sliced && !take_apart(guesses::single_instructions) &&
        !engine_.try_each(
            {maker([this](llvm::Module &m) { return guesses::skeleton(m, clues_); })}))
      take_apart(guesses::single_blocks);
    focus();
    return engine_.version() != before;
  }

  Engine &engine_;
  const Clues &clues_;
  std::string function_;
  std::optional<ParsedModule> module_;
  std::vector<size_t> counts_;
  size_t version_ = 0;
};

} // namespace

size_t count_items(const ParsedModule &module, const IrPass &pass, const Clues &clues) {
  std::vector<size_t> counts = count_all_items(module, {&pass, 1}, clues);
  return counts.empty() ? 0 : counts.front();
}

std::optional<std::string> cut_items(const ParsedModule &module, const IrPass &pass, Range range,
                                     const Clues &clues, const Stop *stop) {
  auto cut = [&] {
    Editor editor(module.get(), clues);
    Selection selection(range);
    pass.cut(editor, selection);
    editor.finish();
    return print(module.get());
  };
  return in_fork(cut, stop);
}

bool reduce_ir(Engine &engine, const Clues &clues) { return IrReducer(engine, clues).run(); }

} // namespace culprit::reducer
