#include "lit_test/checks.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

using Lines = std::vector<std::string_view>;

fs::path find_script(const std::string &name, const fs::path &good, const Request &request) {
  static const Pattern source_folder(R"((?m)^LLVM_SOURCE_DIR:\w+=(.*))");
  std::vector<fs::path> roots;
  if (!request.source_root.empty())
    roots = {request.source_root / "llvm", request.source_root};
  fs::path cache = fs::weakly_canonical(good).parent_path().parent_path() / "CMakeCache.txt";
  if (std::string folder; fs::exists(cache) && matches(read_file(cache), source_folder, &folder))
    roots.emplace_back(folder);
  auto root = std::ranges::find_if(
      roots, [&](const fs::path &one) { return fs::exists(one / "utils" / name); });
  return root != roots.end() ? *root / "utils" / name : fs::path();
}

/// The line as a pattern that matches itself, also when the test has moved to another file.
std::string literal(std::string_view line) {
  static const Pattern special(R"((\{\{|\[\[))");
  static const Pattern blanks(R"(\s+)");
  static const Pattern directive(R"(\b(RUN|XFAIL|REQUIRES|UNSUPPORTED|CHECK[\w-]*):)");
  std::string text = rewritten(std::string(trim(line)), blanks, " ");
  text = replace_all(replace_all(rewritten(text, special, "\x01\\1"), "\x01{{", R"({{\{\{}})"),
                     "\x01[[", R"({{\[\[}})");
  return rewritten(text, directive, R"(\1{{:}})");
}

/// The label's pattern, and the lines after it that belong to the function; no label if the output
/// has no such function.
std::pair<std::string, Lines> part_of(const Lines &output, const std::string &function) {
  std::string name = RE2::QuoteMeta(function);
  Pattern in_ir(R"(^define .*@"?)" + name + R"("?\()");
  Pattern in_mir(R"(^name: *'?)" + name + "'?$");
  Pattern in_assembly(R"(^("?[._#]?)" + name + R"("?:|\.visible .* )" + name + R"(\b))");
  static const Pattern assembly_ends(
      R"(^\s*(\.?L?[$_]*func_end\d+|\.Lfunc_end|\.cfi_endproc|\.size\b|\.end\b|end_function|\.seh_endproc|.*-- End function))");
  auto find = [](auto from, auto to, const Pattern &pattern) {
    return std::find_if(from, to, [&](std::string_view line) { return matches(line, pattern); });
  };
  if (auto at = find(output.begin(), output.end(), in_mir); at != output.end()) {
    auto body = std::find_if(at, output.end(),
                             [](std::string_view line) { return line.starts_with("body:"); });
    return {"name: " + function,
            {body == output.end() ? body : body + 1, std::find(body, output.end(), "...")}};
  }
  if (auto at = find(output.begin(), output.end(), in_ir); at != output.end())
    return {
        std::string(at->substr(at->find('@'), at->find('(', at->find('@')) - at->find('@') + 1)),
        {at + 1, std::find(at, output.end(), "}")}};
  std::string label;
  auto at = std::ranges::find_if(
      output, [&](std::string_view line) { return matches(line, in_assembly, &label); });
  if (at == output.end())
    return {};
  return {label, {at + 1, find(at, output.end(), assembly_ends)}};
}

std::string joined(const Lines &lines) {
  std::string text;
  for (std::string_view line : lines)
    text.append(line).append("\n");
  return text;
}

} // namespace

std::optional<std::string> checks_by_update_script(const std::string &test,
                                                   const Language &language,
                                                   const std::string &tool, const fs::path &good,
                                                   const Request &request) {
  std::string name = tool == "opt" ? "update_test_checks.py" : "update_llc_test_checks.py";
  if (contains(test, "-run-pass") || contains(test, "-stop-"))
    name = "update_mir_test_checks.py";
  fs::path script = find_script(name, good, request);
  std::optional<fs::path> python = find_program("python3");
  if (script.empty() || !python)
    return std::nullopt;
  TempDir scratch;
  fs::path file = scratch / ("test" + std::string(language.extension));
  write_file(file, test);
  ProcessResult run =
      run_process({{*python, "-B", script, fmt::format("--{}-binary", tool), good, file},
                   scratch.path(),
                   {{"TMPDIR", scratch.path()}}},
                  request.limits);
  std::string updated = read_file(file);
  return run.ending.succeeded() && contains(updated, "CHECK") ? std::optional(updated)
                                                              : std::nullopt;
}

std::string with_own_checks(const std::string &text, const Language &language,
                            std::string_view output) {
  static const Pattern definition(R"re(^define [^@]*@"?([^"(]+)"?\(.*\{$)re");
  static const Pattern machine_function(R"(^name: *'?([^']+))");
  Lines printed = lines_of(output);
  std::string result;
  std::string function;
  for (std::string_view line : lines_of(text)) {
    result.append(line).append("\n");
    bool is_mir = &language == &mir_language;
    bool names_function = matches(line, is_mir ? machine_function : definition, &function);
    if (is_mir ? !line.starts_with("body:") : !names_function)
      continue;
    std::string_view lead = is_mir ? "  ;" : ";";
    if (auto [label, body] = part_of(printed, function); !label.empty())
      result += fmt::format("{} CHECK-LABEL: {}\n{}", lead, literal(label),
                            check_lines(joined(body), lead));
  }
  if (contains(result, "CHECK-LABEL"))
    return result;
  // There is no function to go by, so each line is checked that does not tell of the file or the
  // tool.
  static const Pattern incidental(
      R"(^\s*($|[;#@]+\s|//|\.(file|ident|text)\b|source_filename|target )|GNU-stack)");
  for (std::string_view line : printed)
    if (!matches(line, incidental))
      result += fmt::format("{} CHECK: {}\n", language.comment, literal(line));
  return result;
}

std::string check_lines(std::string_view output, std::string_view lead) {
  std::string checks;
  bool follows_check = false;
  for (std::string_view line : lines_of(output))
    if (trim(line).empty())
      follows_check = false;
    else
      checks +=
          fmt::format("{} CHECK{} {}\n", lead,
                      std::exchange(follows_check, true) ? "-NEXT:" : ":     ", literal(line));
  return checks;
}

} // namespace culprit::reducer
