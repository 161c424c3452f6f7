#pragma once

#include "declaration.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>

namespace kiln::gen {

inline Location location_of(const clang::ASTContext& context, clang::SourceLocation place) {
  const clang::PresumedLoc presumed = context.getSourceManager().getPresumedLoc(place);
  if (presumed.isInvalid()) return {};
  return {presumed.getFilename(), presumed.getLine(), presumed.getColumn()};
}

inline Location location_of(const clang::Decl& declaration) {
  return location_of(declaration.getASTContext(), declaration.getLocation());
}

}  // namespace kiln::gen
