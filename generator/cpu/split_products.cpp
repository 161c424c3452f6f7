// Hashes and random number generators take both halves of a 32 by 32 bit product. As one 64-bit value it
// would take two registers, and shuffles to get there and back.
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {
namespace {

/// Finds the low 32 bits of a 64-bit value with 32-bit instructions, where it is made from such products.
class Narrower {
 public:
  explicit Narrower(const llvm::DataLayout& layout) : layout_(layout) {}

  llvm::Value* low_half(llvm::Value* wide) {
    using namespace llvm::PatternMatch;
    llvm::Type* type = llvm::Type::getInt32Ty(wide->getContext());
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(wide))
      return llvm::ConstantExpr::getTrunc(constant, type);
    if (llvm::Value* known = halves_.lookup(wide)) return known;
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(wide);
    llvm::IRBuilder<> builder(wide->getContext());
    builder.SetInsertPoint(instruction != nullptr
                               ? instruction->getInsertionPointAfterDef().value()
                               : llvm::cast<llvm::Argument>(wide)->getParent()->front().begin());
    llvm::Value* left = nullptr;
    llvm::Value* right = nullptr;
    llvm::Value* result = nullptr;
    if (match(wide, m_ZExtOrSExt(m_Value(left))) && left->getType() == type) {
      result = left;
    } else if (match(wide, m_LShr(m_Mul(m_Value(left), m_Value(right)), m_SpecificInt(32))) && fits(left) &&
               fits(right)) {
      // The code generator knows this form, as long as nothing else uses its product.
      left = builder.CreateZExt(low_half(left), wide->getType());
      right = builder.CreateZExt(low_half(right), wide->getType());
      result = builder.CreateTrunc(builder.CreateLShr(builder.CreateMul(left, right), 32), type);
    } else if (instruction != nullptr && keeps_low_bits(*instruction)) {
      left = low_half(instruction->getOperand(0));
      result = builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(instruction)->getOpcode(), left,
                                   low_half(instruction->getOperand(1)));
    } else {
      result = builder.CreateTrunc(wide, type);
    }
    return halves_[wide] = result;
  }

  bool fits(const llvm::Value* wide) const {
    return llvm::computeKnownBits(wide, layout_).countMaxActiveBits() <= 32;
  }

 private:
  static bool keeps_low_bits(const llvm::Instruction& instruction) {
    const unsigned opcode = instruction.getOpcode();
    return instruction.isBitwiseLogicOp() || opcode == llvm::Instruction::Add ||
           opcode == llvm::Instruction::Sub || opcode == llvm::Instruction::Mul;
  }

  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> halves_;
};

}  // namespace

void split_products(llvm::Function& function) {
  using namespace llvm::PatternMatch;
  Narrower narrower{function.getDataLayout()};
  const auto takes_high_half = [&](llvm::Instruction& instruction) {
    llvm::Value* left = nullptr;
    llvm::Value* right = nullptr;
    return instruction.getType()->isIntegerTy(64) &&
           match(&instruction, m_LShr(m_Mul(m_Value(left), m_Value(right)), m_SpecificInt(32))) &&
           narrower.fits(left) && narrower.fits(right);
  };
  if (llvm::none_of(llvm::instructions(function), takes_high_half)) return;
  std::vector<std::pair<llvm::Instruction*, llvm::WeakTrackingVH>> replacements;
  for (llvm::TruncInst* truncation : instructions_of<llvm::TruncInst>(function))
    if (truncation->getSrcTy()->isIntegerTy(64) && truncation->getDestTy()->isIntegerTy(32))
      replacements.emplace_back(truncation, narrower.low_half(truncation->getOperand(0)));
  for (const auto& [truncation, half] : replacements) replace_and_erase(*truncation, half);
  run_passes(function, "instsimplify,adce,lcssa");
}

}  // namespace kiln::gen
