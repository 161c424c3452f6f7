#include "cpu/nearby.hpp"

#include "analyse/linear.hpp"
#include "cpu/branch.hpp"
#include "cpu/gathers.hpp"

#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {
namespace {

std::int64_t element_bytes(llvm::Instruction& access) {
  return accessed_type(access)->getScalarSizeInBits() / 8;
}

/// The stride that a value has in most gangs: `i / width` seldom changes, and `i % width` seldom wraps.
std::optional<std::int64_t> usual_stride(const Shapes& shapes, int lanes, llvm::Value* value, int depth = 0) {
  constexpr int deepest = 10;
  constexpr std::int64_t largest = 1 << 20;
  if (const auto stride = shapes[value].stride) return std::abs(*stride) < largest ? stride : std::nullopt;
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr || depth == deepest || instruction->getNumOperands() > 2 ||
      !llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::FreezeInst, llvm::GetElementPtrInst>(value))
    return std::nullopt;
  const auto left = usual_stride(shapes, lanes, instruction->getOperand(0), depth + 1);
  if (!left || instruction->getNumOperands() == 1)
    return value->getType()->isIntOrPtrTy() ? left : std::nullopt;
  const auto right = usual_stride(shapes, lanes, instruction->getOperand(1), depth + 1);
  if (!right) return std::nullopt;
  if (*left == 0 && *right == 0) return 0;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction->getOperand(1));
  const bool has_long_period = *right == 0 && (constant == nullptr || constant->uge(4 * lanes - 1));
  const auto if_long = [&](std::int64_t stride) {
    return has_long_period ? std::optional(stride) : std::nullopt;
  };
  switch (instruction->getOpcode()) {
    case llvm::Instruction::Add: return *left + *right;
    case llvm::Instruction::Sub: return *left - *right;
    case llvm::Instruction::SDiv:
    case llvm::Instruction::UDiv: return if_long(0);
    case llvm::Instruction::LShr:
    case llvm::Instruction::AShr:
      return *right == 0 && constant != nullptr && constant->uge(6) ? std::optional(0) : std::nullopt;
    case llvm::Instruction::And:
    case llvm::Instruction::SRem:
    case llvm::Instruction::URem: return if_long(*left);
    case llvm::Instruction::GetElementPtr:
      return *left + *right * static_cast<std::int64_t>(instruction->getDataLayout().getTypeAllocSize(
                                  llvm::cast<llvm::GetElementPtrInst>(value)->getSourceElementType()));
    default: return std::nullopt;
  }
}

/// `base[id ^ distance]`, as in butterflies and sorting networks. Returns the two operands.
std::optional<std::pair<llvm::Value*, llvm::Value*>> as_exchange(const Shapes& shapes,
                                                                 llvm::Instruction& access) {
  namespace pattern = llvm::PatternMatch;
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(accessed_pointer(access));
  if (step == nullptr || element_bytes(access) == 0) return std::nullopt;
  llvm::Value* id = nullptr;
  llvm::Value* distance = nullptr;
  const auto is_shared = [&](const llvm::Value* value) { return shapes[value].is_same_in_row(); };
  if (!llvm::all_of(llvm::drop_end(step->operand_values()), is_shared) ||
      step->getResultElementType()->getPrimitiveSizeInBits() !=
          accessed_type(access)->getPrimitiveSizeInBits() ||
      !match(step->getOperand(step->getNumIndices()),
             pattern::m_ZExtOrSExtOrSelf(pattern::m_Xor(pattern::m_Value(id), pattern::m_Value(distance)))))
    return std::nullopt;
  if (is_shared(id)) std::swap(id, distance);
  if (shapes[id].stride != 1 || !is_shared(distance) || id->getType()->getIntegerBitWidth() < 8)
    return std::nullopt;
  return std::pair(id, distance);
}

/// The vector's worth of memory that a part of the gang touches, provided that `holds`.
struct Block {
  llvm::Value* holds;
  llvm::Value* start;
  llvm::Value* swapped = nullptr;  ///< Lane `l` has element `l ^ swapped`.
  bool is_one_element = false;
};

std::optional<Block> find_block(Lanes& lanes, llvm::Instruction& access, llvm::Value* mask, int row,
                                int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  llvm::Value* pointer = accessed_pointer(access);
  const int count = lanes.gang.lanes;
  if (count == 1 || !is_usually_nearby(lanes.shapes, access, count)) return std::nullopt;
  if (const auto exchange = as_exchange(lanes.shapes, access)) {
    // From scalars, since an idle lane's address may be poison.
    llvm::Value* id = builder.CreateFreeze(lanes.scalar(exchange->first, row, part));
    llvm::Value* distance = builder.CreateFreeze(lanes.scalar(exchange->second, row));
    llvm::Value* swapped = builder.CreateAnd(distance, count - 1);
    llvm::Instruction* start = llvm::cast<llvm::Instruction>(pointer)->clone();
    start->dropPoisonGeneratingAnnotations();
    llvm::Use& index = start->getOperandUse(start->getNumOperands() - 1);
    for (llvm::Use& operand : llvm::drop_end(start->operands())) operand.set(lanes.scalar(operand, row));
    index.set(builder.CreateIntCast(builder.CreateXor(id, builder.CreateXor(distance, swapped)),
                                    index->getType(), llvm::isa<llvm::SExtInst>(index)));
    return Block{builder.CreateIsNull(builder.CreateAnd(id, count - 1)), builder.Insert(start),
                 builder.CreateZExtOrTrunc(swapped, builder.getInt32Ty())};
  }
  const std::int64_t stride = usual_stride(lanes.shapes, count, pointer).value();
  if (!is_full(mask)) return std::nullopt;
  llvm::Value* addresses = lanes.vector(pointer, row, part);
  llvm::Value* first = builder.CreateExtractElement(addresses, std::uint64_t{0});
  llvm::Value* steps = builder.CreateStepVector(lanes.vector_of(builder.getInt64Ty()));
  llvm::Value* expected = builder.CreatePtrAdd(
      first, builder.CreateMul(steps, llvm::ConstantInt::getSigned(steps->getType(), stride)));
  return Block{builder.CreateNot(lanes.any(builder.CreateICmpNE(addresses, expected))), first, nullptr,
               stride == 0};
}

/// From the order of the lanes to that of the block, or back.
llvm::Value* reorder(Lanes& lanes, const Block& block, llvm::Value* vector) {
  llvm::IRBuilder<>& builder = lanes.builder;
  if (block.swapped == nullptr || is_full(vector)) return vector;
  llvm::Type* indices = lanes.vector_of(builder.getInt32Ty());
  if (vector->getType()->isIntOrIntVectorTy(1))
    return builder.CreateIsNeg(reorder(lanes, block, builder.CreateSExt(vector, indices)));
  llvm::Value* picks = builder.CreateXor(builder.CreateStepVector(indices),
                                         builder.CreateVectorSplat(lanes.gang.lanes, block.swapped));
  // The code generator makes one permutation of this, as long as it cannot see what the picks are.
  picks = builder.CreateFreeze(picks);
  llvm::Value* result = llvm::PoisonValue::get(vector->getType());
  for (int lane = 0; lane < lanes.gang.lanes; ++lane)
    result = builder.CreateInsertElement(
        result, builder.CreateExtractElement(vector, builder.CreateExtractElement(picks, lane)), lane);
  return result;
}

}  // namespace

bool is_usually_nearby(const Shapes& shapes, llvm::Instruction& access, int lanes) {
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  if (pointer == nullptr || !shapes[pointer].is_varying() || element_bytes(access) == 0) return false;
  const auto stride = usual_stride(shapes, lanes, pointer);
  return as_exchange(shapes, access) || stride == element_bytes(access) ||
         (stride == 0 && llvm::isa<llvm::LoadInst>(access));
}

llvm::Value* load_unordered(Lanes& lanes, llvm::LoadInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const auto apart = [&] {
    return gather(lanes, access.getPointerOperand(), 0, access.getType(), mask, row, part);
  };
  const auto block = find_block(lanes, access, mask, row, part);
  if (!block) return apart();
  return write_branch(lanes.builder, block->holds, [&](bool holds) -> llvm::Value* {
    if (!holds) return apart();
    if (block->is_one_element)
      return builder.CreateVectorSplat(
          lanes.gang.lanes, builder.CreateAlignedLoad(access.getType(), block->start, llvm::Align(1)));
    llvm::Type* type = lanes.vector_of(access.getType());
    return reorder(lanes, *block,
                   builder.CreateMaskedLoad(type, block->start, llvm::Align(1), reorder(lanes, *block, mask),
                                            llvm::Constant::getNullValue(type)));
  });
}

void store_unordered(Lanes& lanes, llvm::StoreInst& access, llvm::Value* mask, int row, int part) {
  const auto block = find_block(lanes, access, mask, row, part);
  if (!block) return scatter(lanes, access, mask, row, part);
  write_branch(lanes.builder, block->holds, [&](bool holds) {
    if (holds) {
      llvm::Value* values = reorder(lanes, *block, lanes.vector(access.getValueOperand(), row, part));
      lanes.builder.CreateMaskedStore(values, block->start, llvm::Align(1), reorder(lanes, *block, mask));
    } else {
      scatter(lanes, access, mask, row, part);
    }
  });
}

}  // namespace kiln::gen
