#include "sandbox.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::lit {
namespace {

/// Rewrites the substitutions in `word` by `value_of`, which gets `s`, `S`, `p`, `t`, `T` or `b`
/// (for `%basename_t`).
template <typename ValueOf> std::string expand(std::string_view word, const ValueOf &value_of) {
  // `%shlibext`, `%python` and `%target_triple` only look like `%s`, `%p` and `%t`.
  static const Pattern known(R"(^/?(?:([sSpT])(?:$|[^A-Za-z_])|(t)))");
  static const Pattern name(R"(^([A-Za-z_/:][\w-]*|\{[^}]*\}?|\(line[^)]*\)))");
  std::string result;
  for (size_t at = 0; (at = word.find('%')) != std::string_view::npos;) {
    result += word.substr(0, at);
    word.remove_prefix(at + 1);
    std::string path;
    std::string temporary;
    if (consume(word, "basename_t")) {
      result += value_of('b');
    } else if (!word.starts_with("target") && matches(word, known, &path, &temporary)) {
      result += value_of((path + temporary).front());
      consume(word, "/");
      word.remove_prefix(1);
    } else if (matches(word, name, &path)) {
      throw Error("the substitution `%{}`", path);
    } else {
      consume(word, "%");
      result += '%';
    }
  }
  return result.append(word);
}

std::string_view flag_name(std::string_view argument) {
  if (!consume(argument, "--") && !consume(argument, "-"))
    return {};
  return argument.substr(0, argument.find('='));
}

} // namespace

void check_substitutions(std::string_view word) {
  expand(word, [](char) { return std::string(); });
}

void check_flags(const Strings &argv) {
  for (const std::string &argument : argv) {
    std::string_view flag = flag_name(argument);
    if (flag == "load" || (flag.starts_with("load") && contains(flag, "plugin")) ||
        flag.ends_with("plugin") || (flag.starts_with("load") && contains(argument, ".so")))
      throw Error("the plug-in flag `{}`", argument);
    if (flag.starts_with("exec-") || flag.ends_with("diff-path") || flag.ends_with("dot-path"))
      throw Error("the flag `{}`, which starts another program", argument);
    if (argument.starts_with('@'))
      throw Error("the response file `{}`", argument);
  }
}

bool is_output_flag(std::string_view flag) {
  static const Pattern output(
      R"(^o$|(^|-)(write|dump|save|export)-(summary|to|as)|(^|-)(out|output|outfile)(-(file|filename|dir|path))?$|)"
      R"((stats|trace|dump|log|link-bitcode)-(file|dir|directory|path)$|-(dir|filename-prefix)$)");
  static const Pattern switch_only(R"(^(disable|no)-)");
  return matches(flag, output) && !matches(flag, switch_only);
}

Sandbox::Sandbox(const fs::path &test, fs::path source_root)
    : test_(fs::absolute(test)), source_root_(std::move(source_root)) {
  // A tool with no `-o` writes beside its input, so `%s` is a copy.
  write_file(scratch_ / test_.filename(), read_file(test_));
  fs::create_directory(scratch_ / "Output");
}

std::string Sandbox::substitute(std::string_view word) const {
  return expand(word, [&](char letter) -> std::string {
    switch (letter) {
    case 's':
      return scratch_ / test_.filename();
    case 'b':
      return test_.filename();
    case 't':
      return scratch_ / "Output" / (test_.filename().string() + ".tmp");
    case 'T':
      return scratch_ / "Output";
    default:
      return test_.parent_path();
    }
  });
}

fs::path Sandbox::readable(std::string_view path) const {
  fs::path full = scratch_ / path;
  if (path != "/dev/null" && !is_within(full, scratch()) && !is_within(full, source_root_))
    throw Error("the path {}, which is outside the repository", path);
  return full;
}

fs::path Sandbox::writable(std::string_view path) const {
  fs::path full = scratch_ / path;
  if (path != "/dev/null" && !is_within(full, scratch()))
    throw Error("the output path {}, which is outside the scratch folder", path);
  return full;
}

Strings Sandbox::arguments(const Strings &argv) const {
  Strings result;
  for (const std::string &argument : argv)
    result.push_back(substitute(argument));
  for (size_t i = 1; i < result.size(); ++i) {
    std::string_view flag = flag_name(result[i]);
    size_t equals = flag.empty() ? std::string::npos : result[i].find('=');
    std::string_view value = std::string_view(result[i]).substr(equals + 1);
    if (flag.empty() && argv[i].find_first_of("*?") != std::string::npos && contains(value, "/"))
      throw Error("the glob `{}`", argv[i]);
    if (result.front() == "FileCheck" && !flag.empty())
      // FileCheck's flags hold patterns and definitions, and it writes no file.
      continue;
    bool follows_output_flag =
        flag.empty() && !contains(result[i - 1], "=") && is_output_flag(flag_name(result[i - 1]));
    if (follows_output_flag || (equals != std::string::npos && is_output_flag(flag))) {
      if (value != "/dev/stdout" && value != "/dev/stderr")
        writable(value);
    } else if (flag.starts_with("o/") || flag.starts_with("o.")) {
      writable(flag.substr(1));
    } else if (value.starts_with('/') || contains(value, "../")) {
      readable(value);
    }
  }
  return result;
}

} // namespace culprit::lit
