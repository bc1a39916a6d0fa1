// For sources that include llvm/Object/ObjectFile.h
#include "9-support.h"
#if __has_include("llvm/Object/Archive.h")
#include "llvm/Object/Archive.h"
#endif
#if __has_include("llvm/Object/COFF.h")
#include "llvm/Object/COFF.h"
#endif
#if __has_include("llvm/Object/ELFObjectFile.h")
#include "llvm/Object/ELFObjectFile.h"
#endif
#if __has_include("llvm/Object/MachO.h")
#include "llvm/Object/MachO.h"
#endif
#if __has_include("llvm/DebugInfo/DWARF/DWARFContext.h")
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#endif
