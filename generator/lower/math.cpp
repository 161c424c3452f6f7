#include "lower/math.hpp"

#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kiln::gen {
namespace {

namespace intrinsic = llvm::Intrinsic;

constexpr auto math_functions = std::to_array<llvm::StringLiteral>(
    {"acos", "acosh",     "asin",  "asinh",  "atan", "atan2", "atanh",  "cbrt",  "cos",   "cosh",
     "erf",  "erfc",      "exp",   "exp10",  "exp2", "expm1", "fmod",   "hypot", "ilogb", "j0",
     "j1",   "jn",        "ldexp", "lgamma", "log",  "log10", "log1p",  "log2",  "logb",  "nextafter",
     "pow",  "remainder", "sin",   "sinh",   "tan",  "tanh",  "tgamma", "y0",    "y1",    "yn"});

constexpr auto native_intrinsics = std::to_array<intrinsic::ID>(
    {intrinsic::abs,       intrinsic::bitreverse, intrinsic::bswap,      intrinsic::ceil,
     intrinsic::copysign,  intrinsic::ctlz,       intrinsic::ctpop,      intrinsic::cttz,
     intrinsic::fabs,      intrinsic::floor,      intrinsic::fma,        intrinsic::fmuladd,
     intrinsic::fshl,      intrinsic::fshr,       intrinsic::is_fpclass, intrinsic::maxnum,
     intrinsic::minnum,    intrinsic::nearbyint,  intrinsic::rint,       intrinsic::round,
     intrinsic::roundeven, intrinsic::sadd_sat,   intrinsic::smax,       intrinsic::smin,
     intrinsic::sqrt,      intrinsic::ssub_sat,   intrinsic::trunc,      intrinsic::uadd_sat,
     intrinsic::umax,      intrinsic::umin,       intrinsic::usub_sat});

bool is_float_or_double(const llvm::Type* type) { return type->isFloatTy() || type->isDoubleTy(); }

llvm::Value* call_math(llvm::IRBuilder<>& builder, llvm::StringRef name,
                       llvm::SmallVector<llvm::Value*> operands) {
  llvm::Type* type = operands.front()->getType();
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value*& operand : operands) {
    if (operand->getType()->isHalfTy()) operand = builder.CreateFPExt(operand, builder.getFloatTy());
    types.push_back(operand->getType());
  }
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (name + (types.front()->isFloatTy() ? "f" : "")).str(),
      llvm::FunctionType::get(types.front(), types, false));
  make_pure(*llvm::cast<llvm::Function>(callee.getCallee()));
  return builder.CreateFPTrunc(builder.CreateCall(callee, operands), type);
}

/// Null if the instruction stays as it is.
llvm::Value* as_math_call(llvm::Instruction& instruction) {
  llvm::Type* type = instruction.getNumOperands() != 0 ? instruction.getOperand(0)->getType() : nullptr;
  if (type == nullptr || !(is_float_or_double(type) || type->isHalfTy())) return nullptr;
  llvm::IRBuilder<> builder(&instruction);
  llvm::Value* first = instruction.getOperand(0);
  if (instruction.getOpcode() == llvm::Instruction::FRem)
    return call_math(builder, "fmod", {first, instruction.getOperand(1)});
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr) return nullptr;
  switch (call->getIntrinsicID()) {
    case intrinsic::lround:
    case intrinsic::llround:
      return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(intrinsic::round, first), call->getType());
    case intrinsic::lrint:
    case intrinsic::llrint:
      return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(intrinsic::rint, first), call->getType());
    case intrinsic::powi:
      return call_math(builder, "pow", {first, builder.CreateSIToFP(call->getArgOperand(1), type)});
    case intrinsic::fmuladd: {
      if (!type->isHalfTy()) return nullptr;
      // The product of two halves is exact in a float, so machines with and without fusion agree.
      const auto wide = [&](unsigned index) {
        return builder.CreateFPExt(call->getArgOperand(index), builder.getFloatTy());
      };
      llvm::Value* factor = wide(0);
      llvm::Value* product = builder.CreateFMul(factor, wide(1));
      return builder.CreateFPTrunc(builder.CreateFAdd(product, wide(2)), type);
    }
    default: break;
  }
  const llvm::StringRef name = intrinsic::getBaseName(call->getIntrinsicID()).split('.').second;
  if (!llvm::is_contained(math_functions, name)) return nullptr;
  return call_math(builder, name, llvm::SmallVector<llvm::Value*>(call->args()));
}

}  // namespace

bool is_native(intrinsic::ID intrinsic) { return llvm::is_contained(native_intrinsics, intrinsic); }

std::optional<llvm::StringRef> find_math_function(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || call.arg_empty()) return std::nullopt;
  const auto takes = [&](auto is_type) {
    return llvm::any_of(call.args(),
                        [&](const llvm::Use& argument) { return (argument->getType()->*is_type)(); });
  };
  llvm::StringRef name = callee->getName();
  const bool matches =
      takes(&llvm::Type::isFloatTy) ? name.consume_back("f") : takes(&llvm::Type::isDoubleTy);
  return matches && llvm::is_contained(math_functions, name) ? std::optional(name) : std::nullopt;
}

void canonicalise_math(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    if (llvm::Value* replacement = as_math_call(*instruction)) {
      replace_and_erase(*instruction, replacement);
    } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
               call != nullptr && find_math_function(*call)) {
      make_pure(*call->getCalledFunction());
    }
  }
}

}  // namespace kiln::gen
