#pragma once

#include <string>
#include <string_view>

namespace culprit {

/// The LLVM back end for the architecture of a triple: `X86` for `i686`. Empty if it is not known.
std::string back_end_of(std::string_view architecture);

} // namespace culprit
