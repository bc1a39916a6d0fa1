#pragma once

#include <string>

namespace culprit::reducer {

/// Returns the name at `index` in the sequence a, b, ... z, aa, ab and so on.
inline std::string short_name(size_t index) {
  constexpr size_t letters = 26;
  std::string name(1, static_cast<char>('a' + index % letters));
  return index < letters ? name : short_name(index / letters - 1) + name;
}

/// Like `short_name`, but starting at f. It is used for functions and global variables.
inline std::string short_global_name(size_t index) { return short_name(index + ('f' - 'a')); }

} // namespace culprit::reducer
