// For sources that include llvm/CodeGen/MachineBasicBlock.h
#if __has_include("llvm/CodeGen/pch.h")
#include "llvm/CodeGen/pch.h"
#endif
#include "7-ir.h"
#if __has_include("llvm/CodeGen/LiveIntervals.h")
#include "llvm/CodeGen/LiveIntervals.h"
#endif
#if __has_include("llvm/CodeGen/MachineFrameInfo.h")
#include "llvm/CodeGen/MachineFrameInfo.h"
#endif
#if __has_include("llvm/CodeGen/MachineFunction.h")
#include "llvm/CodeGen/MachineFunction.h"
#endif
#if __has_include("llvm/CodeGen/MachineFunctionPass.h")
#include "llvm/CodeGen/MachineFunctionPass.h"
#endif
#if __has_include("llvm/CodeGen/MachineInstrBuilder.h")
#include "llvm/CodeGen/MachineInstrBuilder.h"
#endif
#if __has_include("llvm/CodeGen/MachineModuleInfo.h")
#include "llvm/CodeGen/MachineModuleInfo.h"
#endif
#if __has_include("llvm/CodeGen/MachineRegisterInfo.h")
#include "llvm/CodeGen/MachineRegisterInfo.h"
#endif
#if __has_include("llvm/CodeGen/Passes.h")
#include "llvm/CodeGen/Passes.h"
#endif
#if __has_include("llvm/CodeGen/SelectionDAG.h")
#include "llvm/CodeGen/SelectionDAG.h"
#endif
#if __has_include("llvm/CodeGen/TargetInstrInfo.h")
#include "llvm/CodeGen/TargetInstrInfo.h"
#endif
#if __has_include("llvm/CodeGen/TargetLowering.h")
#include "llvm/CodeGen/TargetLowering.h"
#endif
#if __has_include("llvm/CodeGen/TargetSubtargetInfo.h")
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#endif
#if __has_include("llvm/MC/MCContext.h")
#include "llvm/MC/MCContext.h"
#endif
#if __has_include("llvm/MC/MCStreamer.h")
#include "llvm/MC/MCStreamer.h"
#endif
#if __has_include("llvm/Target/TargetMachine.h")
#include "llvm/Target/TargetMachine.h"
#endif
