// For sources that include llvm/ADT/StringRef.h
#if __has_include("llvm/Support/pch.h")
#include "llvm/Support/pch.h"
#endif
#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>
#if __has_include("llvm/ADT/APFloat.h")
#include "llvm/ADT/APFloat.h"
#endif
#if __has_include("llvm/ADT/APSInt.h")
#include "llvm/ADT/APSInt.h"
#endif
#if __has_include("llvm/ADT/BitVector.h")
#include "llvm/ADT/BitVector.h"
#endif
#if __has_include("llvm/ADT/DenseMap.h")
#include "llvm/ADT/DenseMap.h"
#endif
#if __has_include("llvm/ADT/DenseSet.h")
#include "llvm/ADT/DenseSet.h"
#endif
#if __has_include("llvm/ADT/MapVector.h")
#include "llvm/ADT/MapVector.h"
#endif
#if __has_include("llvm/ADT/STLExtras.h")
#include "llvm/ADT/STLExtras.h"
#endif
#if __has_include("llvm/ADT/SetVector.h")
#include "llvm/ADT/SetVector.h"
#endif
#if __has_include("llvm/ADT/SmallPtrSet.h")
#include "llvm/ADT/SmallPtrSet.h"
#endif
#if __has_include("llvm/ADT/SmallSet.h")
#include "llvm/ADT/SmallSet.h"
#endif
#if __has_include("llvm/ADT/SmallString.h")
#include "llvm/ADT/SmallString.h"
#endif
#if __has_include("llvm/ADT/Statistic.h")
#include "llvm/ADT/Statistic.h"
#endif
#if __has_include("llvm/ADT/StringExtras.h")
#include "llvm/ADT/StringExtras.h"
#endif
#if __has_include("llvm/ADT/StringSet.h")
#include "llvm/ADT/StringSet.h"
#endif
#if __has_include("llvm/ADT/StringSwitch.h")
#include "llvm/ADT/StringSwitch.h"
#endif
#if __has_include("llvm/Support/CommandLine.h")
#include "llvm/Support/CommandLine.h"
#endif
#if __has_include("llvm/Support/Debug.h")
#include "llvm/Support/Debug.h"
#endif
#if __has_include("llvm/Support/Endian.h")
#include "llvm/Support/Endian.h"
#endif
#if __has_include("llvm/Support/Error.h")
#include "llvm/Support/Error.h"
#endif
#if __has_include("llvm/Support/FileSystem.h")
#include "llvm/Support/FileSystem.h"
#endif
#if __has_include("llvm/Support/Format.h")
#include "llvm/Support/Format.h"
#endif
#if __has_include("llvm/Support/FormatVariadic.h")
#include "llvm/Support/FormatVariadic.h"
#endif
#if __has_include("llvm/Support/MemoryBuffer.h")
#include "llvm/Support/MemoryBuffer.h"
#endif
#if __has_include("llvm/Support/Path.h")
#include "llvm/Support/Path.h"
#endif
#if __has_include("llvm/Support/SourceMgr.h")
#include "llvm/Support/SourceMgr.h"
#endif
#if __has_include("llvm/Support/raw_ostream.h")
#include "llvm/Support/raw_ostream.h"
#endif
#if __has_include("llvm/TargetParser/Triple.h")
#include "llvm/TargetParser/Triple.h"
#endif
