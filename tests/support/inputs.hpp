#pragma once

#include <string_view>

namespace culprit::testing {

/// Every llc fails on `@flush` with "Cannot select" under `-mtriple=i386 -mattr=-sse2`.
inline constexpr std::string_view clflush_ir = R"(
define i32 @sum(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define void @flush(ptr %base, i32 %line) {
  %offset = call i32 @sum(i32 %line, i32 64)
  %address = getelementptr i8, ptr %base, i32 %offset
  call void @llvm.x86.sse2.clflush(ptr %address)
  ret void
}

declare void @llvm.x86.sse2.clflush(ptr)
)";

inline constexpr std::string_view clflush_message =
    "Cannot select: intrinsic %llvm.x86.sse2.clflush";

/// llc 19 compiles this for amdgcn, and llc 22 cannot allocate the register.
inline constexpr std::string_view constraint_ir = R"(
define void @use(i32 inreg %value) {
  call void asm sideeffect "; use $0", "{s[10:10]}"(i32 %value)
  ret void
}
)";

} // namespace culprit::testing
