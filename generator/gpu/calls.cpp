#include "gpu/values.hpp"
#include "lower/math.hpp"
#include "support/passes.hpp"
#include "support/text.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/Regex.h>

namespace kiln::gen::gpu {
namespace {

namespace intrinsic_id = llvm::Intrinsic;

/// `ctpop` for `llvm.ctpop.i32`.
llvm::StringRef base_name(const llvm::IntrinsicInst& call) {
  return intrinsic_id::getBaseName(call.getIntrinsicID()).split('.').second;
}

/// The function of <cmath> that an intrinsic on floats stands for.
llvm::StringRef c_name(const llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case intrinsic_id::fmuladd: return "fma";
    case intrinsic_id::minnum: return "fmin";
    case intrinsic_id::maxnum: return "fmax";
    case intrinsic_id::nearbyint:
    case intrinsic_id::roundeven: return "rint";
    default: return base_name(call);
  }
}

/// CUDA's printf knows no `z`, `t` or `j`, all of which mean 64 bits.
std::string portable_format(llvm::StringRef format) {
  static const llvm::Regex conversion("%[-+ #0-9.*]*([ztj]?).");
  std::string portable;
  for (llvm::SmallVector<llvm::StringRef> found; conversion.match(format, &found);) {
    portable.append(format.begin(), found[0].end() - 1 - found[1].size());
    portable += (found[1].empty() ? "" : "ll") + found[0].take_back().str();
    format = format.drop_front(found[0].end() - format.begin());
  }
  return portable + format.str();
}

}  // namespace

std::string combiner_of(Collective which) {
  return which == Collective::min ? "kiln::Least" : which == Collective::max ? "kiln::Greatest" : "kiln::Sum";
}

Expression combined(Collective which, const std::string& group, const Expression& value,
                    const Expression& identity) {
  const Expression scan = call("kiln::scan<" + combiner_of(which) + ">", {{group}, value, identity});
  return {scan.text + (which == Collective::exclusive_sum ? ".before" : ".all"), Precedence::primary,
          value.sign};
}

Expression Values::called(const llvm::CallInst& callee) const {
  if (const auto* native = llvm::dyn_cast<llvm::IntrinsicInst>(&callee)) return intrinsic(*native);
  if (const auto name = find_math_function(callee)) return math(*name, callee);
  if (calls(callee, hook::print)) return print(callee);
  if (calls(callee, hook::fail))
    return call("kiln::fail", {{context_.failure}, of(*callee.getArgOperand(0))});
  return callee.getType()->isVoidTy() ? Expression{dialect_.barrier.str()} : collective(callee, nullptr);
}

Expression Values::math(llvm::StringRef name, const llvm::CallInst& callee) const {
  llvm::SmallVector<Expression> arguments;
  for (const llvm::Value* argument : callee.args()) arguments.push_back(as(*argument, Sign::with));
  const bool is_single =
      llvm::any_of(callee.args(), [](const llvm::Use& use) { return use->getType()->isFloatTy(); });
  return call(
      names_.built_in((dialect_.math_scope + name + (is_single ? dialect_.float_math_suffix : "")).str()),
      arguments);
}

Expression Values::intrinsic(const llvm::IntrinsicInst& callee) const {
  const llvm::Value& first = *callee.getArgOperand(0);
  const unsigned bits = bits_of(first);
  if (callee.getIntrinsicID() == intrinsic_id::is_fpclass) {
    const Expression pattern = converted(first, types_.number(Number::unsigned_integer, bits / 8));
    const int fraction_bits = first.getType()->getFPMantissaWidth() - 1;
    return call("kiln::is_in_class<" + std::to_string(fraction_bits) + ">",
                {to_integer(pattern, bits, Sign::without), of(*callee.getArgOperand(1))})
        .having(Sign::without);
  }
  if (first.getType()->isFloatingPointTy()) return math(c_name(callee), callee);
  if (const auto* bound = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&callee)) {
    const Sign sign = bound->isSigned() ? Sign::with : Sign::without;
    const Expression result = call("kiln::" + base_name(callee).drop_front().str(),
                                   {widened(first, sign), widened(*bound->getRHS(), sign)});
    return wrapped(result.having(sign), bits);
  }
  llvm::SmallVector<Expression> arguments;
  for (const llvm::Use& argument : callee.args())
    if (!callee.paramHasAttr(argument.getOperandNo(), llvm::Attribute::ImmArg))
      arguments.push_back(widened(*argument, Sign::without));
  return wrapped(
      call("kiln::" + as_identifier(base_name(callee)) + "<" + std::to_string(bits) + ">", arguments)
          .having(Sign::without),
      bits);
}

Expression Values::print(const llvm::CallInst& callee) const {
  llvm::SmallVector<Expression> arguments;
  for (const llvm::Value* argument : callee.args()) {
    llvm::StringRef text;
    if (!argument->getType()->isPointerTy()) {
      arguments.push_back(of(*argument));
    } else if (llvm::getConstantStringInfo(argument, text)) {
      arguments.push_back({quoted(arguments.empty() ? portable_format(text) : text.str())});
    } else {
      arguments.push_back(cast("const char*", any_pointer(*argument)));
    }
  }
  return call(names_.built_in("printf"), arguments);
}

Expression Values::collective(const llvm::CallInst& callee, const Expression* takes_part) const {
  const auto which = static_cast<Collective>(constant_argument(callee, 1));
  const Sign sign = constant_argument(callee, 2) != 0 ? Sign::with : Sign::without;
  Expression value = as(*callee.getArgOperand(3), sign);
  const Expression nothing = identity(which, callee.getType(), sign);
  if (takes_part != nullptr) value = conditional(*takes_part, value, nothing);
  return combined(which, context_.group, value, nothing);
}

Expression Values::any_in_group(const Expression& condition) const {
  if (!dialect_.is_metal) return call("__syncthreads_or", condition);
  return combined(Collective::max, context_.group, cast("int", condition), {"0"});
}

Expression Values::identity(Collective which, llvm::Type* type, Sign sign) const {
  if (which != Collective::min && which != Collective::max)
    return types_.literal(*llvm::Constant::getNullValue(type), sign);
  if (type->isFloatingPointTy())
    return types_.literal(*llvm::ConstantFP::getInfinity(type, which == Collective::max), sign);
  const unsigned bits = type->getIntegerBitWidth();
  const llvm::APInt largest =
      sign == Sign::with ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits);
  return types_.literal(which == Collective::min ? largest : ~largest, sign);
}

}  // namespace kiln::gen::gpu
