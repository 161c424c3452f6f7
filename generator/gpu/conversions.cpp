// Takes a value from the type and sign that it is held in to the ones that an operation needs.
#include "gpu/values.hpp"

namespace kiln::gen::gpu {

Expression Values::as(const llvm::Value& value, Sign sign) const {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(&value)) return types_.literal(*constant, sign);
  if (llvm::isa<llvm::TruncInst, llvm::SExtInst, llvm::ZExtInst>(value) && folding_.is_folded(value) &&
      is_c_width(bits_of(value)))
    return to_integer(number_converted(llvm::cast<llvm::CastInst>(value)), bits_of(value), sign);
  Expression held = of(value);
  if (!value.getType()->isIntegerTy() || held.sign == sign) return held;
  const unsigned bits = bits_of(value);
  if (is_c_width(bits)) return to_integer(held, bits, sign);
  if (bits == 1) return unary("-", to_integer(held, 32, sign));
  return call(
      "kiln::sign_extend<" + std::to_string(bits) + ", " + types_.integer(container_bits(bits), sign) + ">",
      held);
}

Expression Values::held_as(const llvm::Value& value, Sign sign) const {
  return as(value, has_both_signs(value) ? sign : Sign::without);
}

Expression Values::widened(const llvm::Value& value, Sign sign) const {
  const unsigned bits = bits_of(value);
  const Expression number = as(value, sign);
  return bits == 1 || bits == 8 || bits == 16 ? to_integer(number, 32, sign) : number;
}

Expression Values::to_integer(const Expression& number, unsigned bits, Sign sign) const {
  return cast(types_.integer(bits, sign), number).having(sign);
}

Expression Values::wrapped(const Expression& result, unsigned bits) const {
  const unsigned container = container_bits(bits);
  if (bits == container) return result;
  if (is_c_width(bits)) return to_integer(result, bits, result.sign);
  if (bits == 1) return to_integer(binary(result, "&", {"1"}), 1, Sign::without);
  return binary(result.sign == Sign::with ? to_integer(result, container, Sign::without) : result, "&",
                types_.literal(llvm::APInt::getLowBitsSet(container, bits), Sign::without));
}

/// The number that a conversion takes its integer for.
Expression Values::number_converted(const llvm::CastInst& convert) const {
  const llvm::Value& source = *convert.getOperand(0);
  if (llvm::isa<llvm::TruncInst>(convert)) return of(source);
  if (!llvm::isa<llvm::PossiblyNonNegInst>(convert)) return as(source, Sign::with);
  return convert.hasNonNeg() ? of(source) : as(source, Sign::without);
}

Expression Values::conversion(const llvm::CastInst& convert) const {
  const llvm::Value& source = *convert.getOperand(0);
  const unsigned bits = bits_of(convert);
  // C's conversions keep a number's value, or as many of its low bits as fit.
  const auto resized = [&](const Expression& number, Sign sign) {
    return is_c_width(bits) ? to_integer(number, bits, sign)
                            : wrapped(to_integer(number, container_bits(bits), sign), bits);
  };
  switch (convert.getOpcode()) {
    case llvm::Instruction::Trunc:
    case llvm::Instruction::SExt:
    case llvm::Instruction::ZExt: {
      const Expression number = number_converted(convert);
      if (llvm::isa<llvm::ZExtInst>(convert) && !is_c_width(bits))
        return to_integer(number, bits, Sign::without);
      return resized(number, bits_of(source) < 32 && bits >= 32 ? Sign::with : number.sign);
    }
    case llvm::Instruction::FPToSI: return resized(of(source), Sign::with);
    case llvm::Instruction::FPToUI: return resized(of(source), Sign::without);
    case llvm::Instruction::SIToFP:
    case llvm::Instruction::UIToFP:
      return cast(types_.scalar(convert.getType(), Sign::with), number_converted(convert));
    case llvm::Instruction::PtrToInt: {
      const Expression address = to_integer(any_pointer(source), 64, Sign::without);
      return bits == 64 ? address : resized(address, Sign::without);
    }
    case llvm::Instruction::IntToPtr:
      return cast("unsigned char*", bits_of(source) == 64
                                        ? of(source)
                                        : to_integer(as(source, Sign::without), 64, Sign::without));
    case llvm::Instruction::BitCast:
      return converted(source, types_.number_for(*convert.getType(), Sign::without));
    default: break;
  }
  if (convert.getType()->isHalfTy())
    return call("kiln::to_half",
                source.getType()->isDoubleTy() ? call("kiln::round_to_odd", of(source)) : of(source));
  if (!source.getType()->isHalfTy()) return cast(types_.scalar(convert.getType(), Sign::with), of(source));
  const Expression single = call("kiln::to_float", of(source));
  return convert.getType()->isFloatTy() ? single : cast("double", single);
}

}  // namespace kiln::gen::gpu
