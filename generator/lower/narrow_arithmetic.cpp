// C++ does arithmetic in wide types and keeps only some of the bits. That is free in scalar code, but in
// vectors it takes twice the registers, and shuffles to get there and back.
#include "lower/lower.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {
namespace {

using llvm::PatternMatch::m_ConstantInt;
using llvm::PatternMatch::m_LShr;
using llvm::PatternMatch::m_Mul;
using llvm::PatternMatch::m_Shr;
using llvm::PatternMatch::m_SpecificInt;
using llvm::PatternMatch::m_Value;

/// As hashes and random number generators take it, of a 32 by 32 bit product.
bool is_high_half(llvm::Instruction& value) {
  llvm::Value* left = nullptr;
  llvm::Value* right = nullptr;
  const auto fits = [&](const llvm::Value* wide) {
    return llvm::computeKnownBits(wide, value.getDataLayout()).countMaxActiveBits() <= 32;
  };
  return value.getType()->isIntegerTy(64) &&
         match(&value, m_LShr(m_Mul(m_Value(left), m_Value(right)), m_SpecificInt(32))) && fits(left) &&
         fits(right);
}

bool keeps_low_bits(const llvm::Instruction& value) {
  const unsigned opcode = value.getOpcode();
  return value.isBitwiseLogicOp() || opcode == llvm::Instruction::Add || opcode == llvm::Instruction::Sub ||
         opcode == llvm::Instruction::Mul;
}

/// Finds the low bits of values with instructions of that width.
class Narrower {
 public:
  explicit Narrower(llvm::Type* type) : type_(type) {}

  llvm::Value* low_bits(llvm::Value* wide) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(wide))
      return llvm::ConstantExpr::getTrunc(constant, type_);
    if (llvm::Value* known = narrowed_.lookup(wide)) return known;
    llvm::IRBuilder<> builder(wide->getContext());
    builder.SetInsertPoint(just_after(*wide));
    llvm::Value* result = narrow(builder, llvm::dyn_cast<llvm::Instruction>(wide));
    return narrowed_[wide] = result != nullptr ? result : builder.CreateTrunc(wide, type_);
  }

 private:
  llvm::Value* narrow(llvm::IRBuilder<>& builder, llvm::Instruction* wide) {
    if (wide == nullptr) return nullptr;
    if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(wide))
      return builder.CreateIntCast(wide->getOperand(0), type_, llvm::isa<llvm::SExtInst>(wide));
    if (keeps_low_bits(*wide)) {
      llvm::Value* left = low_bits(wide->getOperand(0));
      return builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(wide)->getOpcode(), left,
                                 low_bits(wide->getOperand(1)));
    }
    if (const auto* amount = wide->getOpcode() == llvm::Instruction::Shl
                                 ? llvm::dyn_cast<llvm::ConstantInt>(wide->getOperand(1))
                                 : nullptr;
        amount != nullptr && amount->getValue().ult(type_->getIntegerBitWidth()))
      return builder.CreateShl(low_bits(wide->getOperand(0)), amount->getZExtValue());
    if (!type_->isIntegerTy(32) || !is_high_half(*wide)) return nullptr;
    // The code generator knows this form, as long as nothing else uses its product.
    const auto factor = [&](unsigned index) {
      return builder.CreateZExt(low_bits(llvm::cast<llvm::User>(wide->getOperand(0))->getOperand(index)),
                                wide->getType());
    };
    llvm::Value* left = factor(0);
    return builder.CreateTrunc(builder.CreateLShr(builder.CreateMul(left, factor(1)), 32), type_);
  }

  llvm::Type* type_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> narrowed_;
};

}  // namespace

llvm::Value* low_word(llvm::Value* wide) {
  return Narrower(llvm::Type::getInt32Ty(wide->getContext())).low_bits(wide);
}

void narrow_arithmetic(llvm::Function& function) {
  Narrower to_words(llvm::Type::getInt32Ty(function.getContext()));
  Narrower to_half_words(llvm::Type::getInt16Ty(function.getContext()));
  const bool has_products = llvm::any_of(llvm::instructions(function), is_high_half);
  std::vector<std::pair<llvm::Instruction*, llvm::WeakTrackingVH>> replacements;
  for (llvm::TruncInst* truncation : instructions_of<llvm::TruncInst>(function)) {
    llvm::Value* wide = truncation->getOperand(0);
    llvm::Value* shifted = nullptr;
    std::uint64_t shift = 0;
    if (has_products && wide->getType()->isIntegerTy(64) && truncation->getDestTy()->isIntegerTy(32)) {
      replacements.emplace_back(truncation, to_words.low_bits(wide));
    } else if (wide->getType()->isIntegerTy(32) && truncation->getDestTy()->isIntegerTy(8) &&
               match(wide, m_Shr(m_Value(shifted), m_ConstantInt(shift))) && shift <= 8) {
      // Fixed-point arithmetic on bytes.
      llvm::IRBuilder<> builder(truncation);
      replacements.emplace_back(
          truncation, builder.CreateTrunc(builder.CreateLShr(to_half_words.low_bits(shifted), shift),
                                          truncation->getType()));
    }
  }
  for (const auto& [truncation, narrow] : replacements) replace_and_erase(*truncation, narrow);
  if (!replacements.empty()) run_passes(function, "instsimplify,adce,lcssa");
}

}  // namespace kiln::gen
