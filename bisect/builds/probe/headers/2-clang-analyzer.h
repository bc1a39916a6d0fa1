// For sources that include clang/StaticAnalyzer/Core/PathSensitive/ProgramState.h
#include "4-clang-ast.h"
#if __has_include("clang/StaticAnalyzer/Core/Checker.h")
#include "clang/StaticAnalyzer/Core/Checker.h"
#endif
#if __has_include("clang/StaticAnalyzer/Core/CheckerManager.h")
#include "clang/StaticAnalyzer/Core/CheckerManager.h"
#endif
#if __has_include("clang/StaticAnalyzer/Core/BugReporter/BugType.h")
#include "clang/StaticAnalyzer/Core/BugReporter/BugType.h"
#endif
#if __has_include("clang/StaticAnalyzer/Core/PathSensitive/CallEvent.h")
#include "clang/StaticAnalyzer/Core/PathSensitive/CallEvent.h"
#endif
#if __has_include("clang/StaticAnalyzer/Core/PathSensitive/CheckerContext.h")
#include "clang/StaticAnalyzer/Core/PathSensitive/CheckerContext.h"
#endif
