// The passes over C and C++. Each returns the edits for its selected items, and the compiler
// rejects those that break the program.
#pragma once

#include "source/tokens.hpp"

namespace culprit::reducer::source {

using Edits = std::vector<Edit>;

/// The declarations that nothing names, each with those that only it needs.
Edits unused_declarations(const Tokens &tokens, Selection &selection);
/// All that the declarations from the token `first` on do not need.
Edits unneeded_before(const Tokens &tokens, size_t first);
/// Namespaces and `extern "C"` blocks that declare nothing.
Edits empty_scopes(const Tokens &tokens, Selection &selection);
/// Turns the definition of a function into a declaration.
Edits bodies(const Tokens &tokens, Selection &selection);
/// The statements inside `depth` pairs of braces.
Edits statements(const Tokens &tokens, size_t depth, Selection &selection);
/// Keeps only what is between a statement's braces.
Edits unwrap_blocks(const Tokens &tokens, Selection &selection);
/// Parameters, arguments and the elements of initializers.
Edits list_items(const Tokens &tokens, Selection &selection);
/// Runs of `length` tokens, where brackets with their contents count as one.
Edits token_runs(const Tokens &tokens, size_t length, Selection &selection);
/// Replaces a name, with the call or the subscript after it, by 0, or by `int` if it names a type.
Edits constants(const Tokens &tokens, Selection &selection);
Edits unwrap_parentheses(const Tokens &tokens, Selection &selection);

} // namespace culprit::reducer::source
