// For sources that include clang/AST/Decl.h
#if __has_include("clang/AST/pch.h")
#include "clang/AST/pch.h"
#endif
#include "9-support.h"
#if __has_include("clang/AST/ASTContext.h")
#include "clang/AST/ASTContext.h"
#endif
#if __has_include("clang/AST/Attr.h")
#include "clang/AST/Attr.h"
#endif
#if __has_include("clang/AST/DeclCXX.h")
#include "clang/AST/DeclCXX.h"
#endif
#if __has_include("clang/AST/DeclObjC.h")
#include "clang/AST/DeclObjC.h"
#endif
#if __has_include("clang/AST/DeclTemplate.h")
#include "clang/AST/DeclTemplate.h"
#endif
#if __has_include("clang/AST/ExprCXX.h")
#include "clang/AST/ExprCXX.h"
#endif
#if __has_include("clang/AST/ExprObjC.h")
#include "clang/AST/ExprObjC.h"
#endif
#if __has_include("clang/AST/RecursiveASTVisitor.h")
#include "clang/AST/RecursiveASTVisitor.h"
#endif
#if __has_include("clang/AST/StmtVisitor.h")
#include "clang/AST/StmtVisitor.h"
#endif
#if __has_include("clang/AST/TypeLoc.h")
#include "clang/AST/TypeLoc.h"
#endif
#if __has_include("clang/Basic/SourceManager.h")
#include "clang/Basic/SourceManager.h"
#endif
#if __has_include("clang/Basic/TargetInfo.h")
#include "clang/Basic/TargetInfo.h"
#endif
#if __has_include("clang/Lex/Preprocessor.h")
#include "clang/Lex/Preprocessor.h"
#endif
