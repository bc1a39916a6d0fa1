// For sources that include mlir/IR/OpDefinition.h
#include "9-support.h"
#if __has_include("mlir/IR/Builders.h")
#include "mlir/IR/Builders.h"
#endif
#if __has_include("mlir/IR/BuiltinOps.h")
#include "mlir/IR/BuiltinOps.h"
#endif
#if __has_include("mlir/IR/BuiltinTypes.h")
#include "mlir/IR/BuiltinTypes.h"
#endif
#if __has_include("mlir/IR/Dialect.h")
#include "mlir/IR/Dialect.h"
#endif
#if __has_include("mlir/IR/OpImplementation.h")
#include "mlir/IR/OpImplementation.h"
#endif
#if __has_include("mlir/IR/PatternMatch.h")
#include "mlir/IR/PatternMatch.h"
#endif
#if __has_include("mlir/Pass/Pass.h")
#include "mlir/Pass/Pass.h"
#endif
