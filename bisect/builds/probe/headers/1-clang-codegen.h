// For sources that include clang/lib/CodeGen/CodeGenModule.h
#include "4-clang-ast.h"
#include "7-ir.h"
#if __has_include("CodeGenFunction.h")
#include "CodeGenFunction.h"
#endif
