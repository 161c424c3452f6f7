// Memory is read and written in the type that it was declared with, and the value's bits are cast if the IR
// has another type. What fits no one number goes through a library function that may alias anything.
#include "gpu/values.hpp"

#include "support/diagnostic.hpp"

#include <llvm/Analysis/ConstantFolding.h>

namespace kiln::gen::gpu {
namespace {

bool is_number(const DataType& type) { return type.number != Number::none; }

const llvm::Value& address_accessed(const llvm::Instruction& access) {
  return *access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
}

llvm::Type* type_accessed(const llvm::Instruction& access) {
  if (llvm::isa<llvm::LoadInst>(access)) return access.getType();
  return access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 0 : 1)->getType();
}

struct AtomicNames {
  llvm::StringRef cuda, metal;
};

/// Preparing has left only what the language has.
AtomicNames names_of(const llvm::Instruction& access) {
  using llvm::AtomicRMWInst;
  if (llvm::isa<llvm::LoadInst>(access)) return {"", "load"};
  if (llvm::isa<llvm::StoreInst>(access)) return {"", "store"};
  switch (llvm::cast<AtomicRMWInst>(access).getOperation()) {
    case AtomicRMWInst::FAdd:
      return {access.getType()->isFloatTy() ? "kiln::add_atomically" : "atomicAdd", ""};
    case AtomicRMWInst::Xchg: return {"atomicExch", "exchange"};
    case AtomicRMWInst::And: return {"atomicAnd", "fetch_and"};
    case AtomicRMWInst::Or: return {"atomicOr", "fetch_or"};
    case AtomicRMWInst::Xor: return {"atomicXor", "fetch_xor"};
    case AtomicRMWInst::Min:
    case AtomicRMWInst::UMin: return {"atomicMin", "fetch_min"};
    case AtomicRMWInst::Max:
    case AtomicRMWInst::UMax: return {"atomicMax", "fetch_max"};
    default: return {"atomicAdd", "fetch_add"};
  }
}

}  // namespace

Expression Values::sum(const Offset& offset) const {
  if (offset.terms.size() == 1 && offset.terms.front().stride == 1 && offset.constant == 0) {
    // A subscript of any width means the number that it is, so widening it says nothing.
    const llvm::Value& index = *offset.terms.front().index;
    const bool is_widened = llvm::isa<llvm::SExtInst, llvm::ZExtInst>(index) && folding_.is_folded(index);
    return is_widened ? number_converted(llvm::cast<llvm::CastInst>(index)) : as(index, Sign::with);
  }
  std::optional<Expression> total;
  for (const auto& [index, stride, bound] : offset.terms) {
    Expression term = as(*index, Sign::with);
    if (index->getType()->getIntegerBitWidth() != 64) term = to_integer(term, 64, Sign::with);
    if (stride != 1) term = binary(term, "*", {std::to_string(stride)});
    total = total ? binary(*total, "+", term) : term;
  }
  const std::string constant = std::to_string(offset.constant);
  if (!total) return {constant};
  if (offset.constant == 0) return *total;
  return offset.constant < 0 ? binary(*total, "-", {constant.substr(1)}) : binary(*total, "+", {constant});
}

Expression Values::place(const Path& path) const {
  std::string text = path.object->name;
  llvm::ArrayRef<Path::Step> steps = path.steps;
  if (path.object->is_pointer && steps.size() > 1 && steps[0].index.is_zero() && !steps[1].member.empty()) {
    text += "->" + steps[1].member;
    steps = steps.drop_front(2);
  }
  for (const Path::Step& step : steps)
    text += step.member.empty() ? "[" + sum(step.index).text + "]" : "." + step.member;
  return {text, Precedence::primary, sign_of(*path.type)};
}

/// Of the place where the steps end.
Expression Values::address(Path path) const {
  if (path.steps.empty() || !path.steps.back().member.empty()) return unary("&", place(path));
  const Offset index = path.steps.back().index;
  path.steps.pop_back();
  return index.is_zero() ? place(path) : binary(place(path), "+", sum(index));
}

std::string Values::qualifiers(const Path& path, bool is_read_only) const {
  return dialect_.qualifiers(path.object != nullptr ? path.object->space : Space::thread, is_read_only);
}

Expression Values::pointer_to(const Path& path, const DataType& type, bool is_read_only) const {
  const auto pointer_type = [&](const DataType& target, bool is_const) {
    return qualifiers(path, is_const) + Types::declare(target, "*");
  };
  if (path.object == nullptr)
    return path.rest.is_zero()
               ? Expression{"nullptr"}
               : cast(pointer_type(type, is_read_only), to_integer(sum(path.rest), 64, Sign::with));
  Expression pointer = address(path);
  const DataType byte = types_.byte();
  const DataType* pointee = path.type;
  if (!path.rest.is_zero()) {
    Offset rest = path.rest;
    pointee = rest.is_multiple_of(type.size) ? &type : &byte;
    pointer = binary(cast(pointer_type(*pointee, is_read_only), pointer), "+",
                     sum(rest.take_elements(pointee->size)));
  }
  const bool fits = pointee->name == type.name && (is_read_only || !path.object->is_read_only);
  return fits ? pointer : cast(pointer_type(type, is_read_only), pointer);
}

Expression Values::pointer_for(const Object& variable, const llvm::Value& value) const {
  const auto is_its_type = [&](const DataType& type) { return type.name == variable.type.name; };
  return pointer_to(memory_.path(value, is_its_type), variable.type, variable.is_read_only);
}

Expression Values::any_pointer(const llvm::Value& value) const {
  const Path path = memory_.path(value, [](const DataType& type) { return type.array_length == 0; });
  return pointer_to(path, path.object != nullptr && path.rest.is_zero() ? *path.type : types_.byte(), true);
}

Expression Values::pointer_comparison(const llvm::CmpInst& compare, llvm::StringRef operation) const {
  const auto is_element = [](const DataType& type) { return type.array_length == 0; };
  const Path left = memory_.path(*compare.getOperand(0), is_element);
  const Path right = memory_.path(*compare.getOperand(1), is_element);
  const bool are_alike = left.object != nullptr && right.object != nullptr && left.rest.is_zero() &&
                         right.rest.is_zero() && left.type->name == right.type->name &&
                         left.object->space == right.object->space;
  if (are_alike && !compare.isSigned()) return binary(address(left), operation, address(right));
  if (compare.isEquality() && llvm::isa<llvm::ConstantPointerNull>(compare.getOperand(1)))
    return binary(any_pointer(*compare.getOperand(0)), operation, {"nullptr"});
  const auto number = [&](unsigned side) {
    return to_integer(any_pointer(*compare.getOperand(side)), 64,
                      compare.isSigned() ? Sign::with : Sign::without);
  };
  return binary(number(0), operation, number(1));
}

Path Values::path_to_number(const llvm::Value& pointer) const { return memory_.path(pointer, is_number); }

/// Null unless the access is of exactly one declared number, which it may use in that way.
const DataType* Values::number_accessed(const llvm::Instruction& access) const {
  const Path path = path_to_number(address_accessed(access));
  const bool is_exact = path.object != nullptr && is_number(*path.type) && path.rest.is_zero() &&
                        path.type->size * 8 == type_accessed(access)->getPrimitiveSizeInBits() &&
                        (llvm::isa<llvm::LoadInst>(access) || !path.object->is_read_only);
  return is_exact ? path.type : nullptr;
}

/// The bits of `value` as a number of the same size.
Expression Values::converted(const llvm::Value& value, const DataType& number) const {
  if (value.getType()->isFloatingPointTy() == (number.number == Number::floating))
    return as(value, sign_of(number));
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(&value)) {
    llvm::Type* type = type_of(number, value.getContext());
    return types_.literal(*llvm::ConstantExpr::getBitCast(const_cast<llvm::Constant*>(constant), type),
                          sign_of(number));
  }
  const Expression source = of(value);
  return types_
      .bit_cast(number.name, value.getType()->isIntegerTy(16) ? to_integer(source, 16, source.sign) : source)
      .having(sign_of(number));
}

Expression Values::load(const llvm::LoadInst& load) const {
  const Path path = path_to_number(*load.getPointerOperand());
  const DataType* declared = number_accessed(load);
  const DataType wanted = types_.number_for(*load.getType(), Sign::with);
  if (declared == nullptr) return call("kiln::load", pointer_to(path, wanted, true));
  if ((declared->number == Number::floating) == (wanted.number == Number::floating)) return place(path);
  return types_.bit_cast(wanted.name, place(path));
}

std::string Values::store(const llvm::StoreInst& store) const {
  const Path path = path_to_number(*store.getPointerOperand());
  const llvm::Value& value = *store.getValueOperand();
  if (const DataType* declared = number_accessed(store))
    return assignment(place(path).text, converted(value, *declared));
  const DataType type = types_.number_for(*value.getType(), of(value).sign);
  return call("kiln::store", {pointer_to(path, type, false), converted(value, type)}).text;
}

Sign Values::sign_for_atomic(const llvm::Instruction& access) const {
  using llvm::AtomicRMWInst;
  if (const auto* update = llvm::dyn_cast<AtomicRMWInst>(&access)) {
    const AtomicRMWInst::BinOp operation = update->getOperation();
    if (operation == AtomicRMWInst::Min || operation == AtomicRMWInst::Max) return Sign::with;
    if (operation == AtomicRMWInst::UMin || operation == AtomicRMWInst::UMax) return Sign::without;
  }
  // CUDA's other functions take a sign for 32 bits only.
  const DataType* declared = number_accessed(access);
  const bool has_choice =
      llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) || type_accessed(access)->isIntegerTy(32);
  return declared != nullptr && has_choice ? sign_of(*declared) : Sign::without;
}

/// Takes volatile accesses too. Each is relaxed, since preparing has made fences of the memory orders.
Expression Values::atomic(const llvm::Instruction& access) const {
  const Sign sign = sign_for_atomic(access);
  const DataType type = types_.number_for(*type_accessed(access), sign);
  const Path path = path_to_number(address_accessed(access));
  const bool is_load = llvm::isa<llvm::LoadInst>(access);
  llvm::SmallVector<Expression> arguments = {pointer_to(path, type, is_load)};
  for (const llvm::Use& operand : access.operands())
    if (!operand->getType()->isPointerTy()) arguments.push_back(as(*operand, sign));

  const auto pointer_as = [&](const std::string& pointee) {
    return cast(qualifiers(path, is_load) + pointee + "*", arguments.front());
  };
  if (llvm::isa<llvm::AtomicCmpXchgInst>(access))
    return call(dialect_.is_metal || type.size < 4 ? "kiln::compare_exchange" : "atomicCAS", arguments)
        .having(sign);
  if (dialect_.is_metal && access.isAtomic()) {
    arguments.front() = pointer_as("metal::atomic<" + type.name + ">");
    arguments.push_back({"metal::memory_order_relaxed"});
    return call(("metal::atomic_" + names_of(access).metal + "_explicit").str(), arguments).having(sign);
  }
  if (llvm::isa<llvm::AtomicRMWInst>(access)) return call(names_of(access).cuda, arguments).having(sign);
  const Expression place = unary("*", pointer_as("volatile " + type.name)).having(sign);
  return is_load ? place : Expression{place.text + " = " + arguments.back().text};
}

std::string Values::table_initialiser(const llvm::GlobalVariable& table) const {
  return initialiser(*const_cast<llvm::Constant*>(table.getInitializer()), memory_.object(table).type, 0, 0);
}

std::string Values::initialiser(llvm::Constant& data, const DataType& type, std::uint64_t offset,
                                int depth) const {
  if (type.fields.empty()) {
    llvm::Type* scalar =
        is_number(type) ? type_of(type, data.getContext()) : llvm::PointerType::get(data.getContext(), 0);
    llvm::Constant* value = llvm::ConstantFoldLoadFromConst(&data, scalar, llvm::APInt(64, offset),
                                                            item_.function->getDataLayout());
    if (value == nullptr || (is_number(type) && !llvm::isa<llvm::ConstantData>(value)))
      refuse(*item_.declaration,
             "uses a constant that holds an address in a way that " + dialect_.name + " lacks",
             "keep an index in its place");
    if (!is_number(type)) return any_pointer(*value).text;
    return llvm::isa<llvm::UndefValue>(value) || value->isNullValue()
               ? (type.name == dialect_.half ? "{}" : "0")
               : types_.literal(*value, sign_of(type)).text;
  }
  constexpr std::size_t line_length = 90;
  std::string text = "{";
  std::size_t line_start = 0;
  for (std::uint64_t index = 0; index < std::max<std::uint64_t>(type.array_length, type.fields.size());
       ++index) {
    const DataType::Field& field = type.fields[type.array_length != 0 ? 0 : index];
    const std::string part =
        initialiser(data, field.type,
                    offset + (type.array_length != 0 ? index * field.type.size : field.offset), depth + 1);
    if (index != 0) text += ",";
    if (text.size() - line_start + part.size() > line_length) {
      line_start = text.size();
      text += "\n" + std::string(2 * depth + 4, ' ');
    } else if (index != 0) {
      text += " ";
    }
    text += part;
  }
  return text + "}";
}

}  // namespace kiln::gen::gpu
