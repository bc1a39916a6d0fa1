// For sources that include clang/Sema/Sema.h
#include "4-clang-ast.h"
#if __has_include("clang/Sema/Initialization.h")
#include "clang/Sema/Initialization.h"
#endif
#if __has_include("clang/Sema/Lookup.h")
#include "clang/Sema/Lookup.h"
#endif
#if __has_include("clang/Sema/Overload.h")
#include "clang/Sema/Overload.h"
#endif
#if __has_include("clang/Sema/ScopeInfo.h")
#include "clang/Sema/ScopeInfo.h"
#endif
#if __has_include("clang/Sema/Sema.h")
#include "clang/Sema/Sema.h"
#endif
#if __has_include("clang/Sema/SemaDiagnostic.h")
#include "clang/Sema/SemaDiagnostic.h"
#endif
#if __has_include("clang/Sema/Template.h")
#include "clang/Sema/Template.h"
#endif
