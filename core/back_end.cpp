#include "culprit/core/back_end.hpp"

#include <array>
#include <utility>

namespace culprit {

std::string back_end_of(std::string_view architecture) {
  static constexpr auto by_prefix = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"x86", "X86"},         {"i386", "X86"},        {"i486", "X86"},
       {"i586", "X86"},        {"i686", "X86"},        {"amd64", "X86"},
       {"aarch64", "AArch64"}, {"arm64", "AArch64"},   {"arm", "ARM"},
       {"thumb", "ARM"},       {"amdg", "AMDGPU"},     {"r600", "AMDGPU"},
       {"ppc", "PowerPC"},     {"powerpc", "PowerPC"}, {"riscv", "RISCV"},
       {"mips", "Mips"},       {"nvptx", "NVPTX"},     {"wasm", "WebAssembly"},
       {"bpf", "BPF"},         {"sparc", "Sparc"},     {"loongarch", "LoongArch"},
       {"s390x", "SystemZ"},   {"systemz", "SystemZ"}, {"hexagon", "Hexagon"},
       {"avr", "AVR"},         {"msp430", "MSP430"},   {"lanai", "Lanai"},
       {"xcore", "XCore"},     {"spirv", "SPIRV"},     {"dxil", "DirectX"}});
  // "ve" is matched exactly, because it is a prefix of many other words.
  if (architecture == "ve")
    return "VE";
  for (const auto &[prefix, back_end] : by_prefix)
    if (architecture.starts_with(prefix))
      return std::string(back_end);
  return "";
}

} // namespace culprit
