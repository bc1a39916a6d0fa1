// For sources that include llvm/IR/Function.h
#if __has_include("llvm/IR/pch.h")
#include "llvm/IR/pch.h"
#endif
#include "9-support.h"
#if __has_include("llvm/IR/Constants.h")
#include "llvm/IR/Constants.h"
#endif
#if __has_include("llvm/IR/DebugInfoMetadata.h")
#include "llvm/IR/DebugInfoMetadata.h"
#endif
#if __has_include("llvm/IR/DiagnosticInfo.h")
#include "llvm/IR/DiagnosticInfo.h"
#endif
#if __has_include("llvm/IR/Dominators.h")
#include "llvm/IR/Dominators.h"
#endif
#if __has_include("llvm/IR/IRBuilder.h")
#include "llvm/IR/IRBuilder.h"
#endif
#if __has_include("llvm/IR/Instructions.h")
#include "llvm/IR/Instructions.h"
#endif
#if __has_include("llvm/IR/IntrinsicInst.h")
#include "llvm/IR/IntrinsicInst.h"
#endif
#if __has_include("llvm/IR/Module.h")
#include "llvm/IR/Module.h"
#endif
#if __has_include("llvm/IR/PassManager.h")
#include "llvm/IR/PassManager.h"
#endif
#if __has_include("llvm/IR/PatternMatch.h")
#include "llvm/IR/PatternMatch.h"
#endif
#if __has_include("llvm/Analysis/AliasAnalysis.h")
#include "llvm/Analysis/AliasAnalysis.h"
#endif
#if __has_include("llvm/Analysis/AssumptionCache.h")
#include "llvm/Analysis/AssumptionCache.h"
#endif
#if __has_include("llvm/Analysis/LoopInfo.h")
#include "llvm/Analysis/LoopInfo.h"
#endif
#if __has_include("llvm/Analysis/OptimizationRemarkEmitter.h")
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#endif
#if __has_include("llvm/Analysis/ScalarEvolution.h")
#include "llvm/Analysis/ScalarEvolution.h"
#endif
#if __has_include("llvm/Analysis/TargetLibraryInfo.h")
#include "llvm/Analysis/TargetLibraryInfo.h"
#endif
#if __has_include("llvm/Analysis/TargetTransformInfo.h")
#include "llvm/Analysis/TargetTransformInfo.h"
#endif
#if __has_include("llvm/Analysis/ValueTracking.h")
#include "llvm/Analysis/ValueTracking.h"
#endif
#if __has_include("llvm/InitializePasses.h")
#include "llvm/InitializePasses.h"
#endif
#if __has_include("llvm/Pass.h")
#include "llvm/Pass.h"
#endif
