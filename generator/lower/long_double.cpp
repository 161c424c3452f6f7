// <random> works out how many bits to draw, and scales them, with constants of type long double.
#include "lower/steps.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace kiln::gen {
namespace {

llvm::Value* fold_logarithm(llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::log ||
      call->getType()->getPrimitiveSizeInBits() <= 64)
    return nullptr;
  const auto* operand = llvm::dyn_cast<llvm::ConstantFP>(call->getArgOperand(0));
  if (operand == nullptr) return nullptr;
  llvm::SmallString<64> text;
  operand->getValue().toString(text);
  std::array<char, 64> result{};
  std::snprintf(result.data(), result.size(), "%La", std::log(std::strtold(text.c_str(), nullptr)));
  return llvm::ConstantFP::get(call->getType(), result.data());
}

/// `scale *= range`, where the scale is a power of the engine's range, so the product needs no more bits.
llvm::Value* narrow_scaling(llvm::Instruction& instruction) {
  using namespace llvm::PatternMatch;
  llvm::Value* scale = nullptr;
  llvm::Constant* range = nullptr;
  if (!match(&instruction, m_FPTrunc(m_FMul(m_FPExt(m_Value(scale)), m_Constant(range)))) ||
      scale->getType() != instruction.getType() || range->getType()->getPrimitiveSizeInBits() <= 64 ||
      !instruction.getDebugLoc() || !is_library_file(instruction.getDebugLoc()->getFilename()))
    return nullptr;
  llvm::IRBuilder<> builder(&instruction);
  return builder.CreateFMul(scale, builder.CreateFPTrunc(range, scale->getType()));
}

}  // namespace

bool fold_long_double(llvm::Function& function) {
  bool has_folded = false;
  for (llvm::Instruction* instruction : instructions_of(function)) {
    llvm::Value* replacement = fold_logarithm(*instruction);
    if (replacement == nullptr) replacement = narrow_scaling(*instruction);
    if (replacement != nullptr) replace_and_erase(*instruction, replacement);
    has_folded |= replacement != nullptr;
  }
  return has_folded;
}

}  // namespace kiln::gen
