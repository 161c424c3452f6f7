#include "cpu/gathers.hpp"

namespace kiln::gen {
namespace {

using Scalars = llvm::SmallVector<llvm::Value*>;

/// Through the stack, since loads are plentiful and moves out of vector registers are not.
Scalars take_apart(Lanes& lanes, llvm::Value* vector) {
  llvm::IRBuilder<>& builder = lanes.builder;
  llvm::Type* element = vector->getType()->getScalarType();
  llvm::AllocaInst* place = lanes.variable(vector->getType());
  builder.CreateStore(vector, place, /*isVolatile=*/true);
  Scalars scalars;
  for (int lane = 0; lane < lanes.gang.lanes; ++lane)
    scalars.push_back(builder.CreateLoad(element, builder.CreateConstGEP1_32(element, place, lane)));
  return scalars;
}

/// Idle lanes are sent to the stack.
Scalars safe_addresses(Lanes& lanes, llvm::Value* pointer, std::int64_t offset, llvm::Type* element,
                       llvm::Value* mask, int row, int part) {
  if (is_full(mask)) {
    Scalars addresses = lane_addresses(lanes, pointer, row, part);
    for (llvm::Value*& address : addresses) address = lanes.offset(address, offset);
    return addresses;
  }
  llvm::Value* spare = lanes.builder.CreateVectorSplat(lanes.gang.lanes, lanes.variable(element));
  return take_apart(
      lanes, lanes.builder.CreateSelect(mask, lanes.offset(lanes.vector(pointer, row, part), offset), spare));
}

bool uses_instructions(const Lanes& lanes) {
  return lanes.gang.lanes == 1 || (lanes.is_compact && lanes.target.has_mask_registers);
}

}  // namespace

Scalars lane_addresses(Lanes& lanes, llvm::Value* pointer, int row, int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  Scalars each;
  if (const auto stride = lanes.shapes[pointer].stride) {
    for (int lane = 0; lane < lanes.gang.lanes; ++lane)
      each.push_back(lanes.offset(lanes.scalar(pointer, row, part), *stride * lane));
    return each;
  }
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (step == nullptr || step->getNumIndices() != 1)
    return take_apart(lanes, lanes.vector(pointer, row, part));
  llvm::Value* base = step->getPointerOperand();
  llvm::Value* index = step->getOperand(1);
  const auto advance = [&](llvm::Value* from, llvm::Value* by) {
    return builder.CreateGEP(step->getSourceElementType(), from, by);
  };
  if (lanes.shapes[index].is_same_in_row()) {
    for (llvm::Value* start : lane_addresses(lanes, base, row, part))
      each.push_back(advance(start, lanes.scalar(index, row)));
    return each;
  }
  if (!lanes.shapes[base].is_same_in_row()) return take_apart(lanes, lanes.vector(pointer, row, part));
  // A load extends an index for nothing.
  auto* extension = llvm::dyn_cast<llvm::CastInst>(index);
  const bool is_extended = llvm::isa<llvm::SExtInst, llvm::ZExtInst>(index) &&
                           llvm::is_contained({8U, 16U, 32U}, extension->getSrcTy()->getIntegerBitWidth());
  for (llvm::Value* own :
       take_apart(lanes, lanes.vector(is_extended ? extension->getOperand(0) : index, row, part)))
    each.push_back(
        advance(lanes.scalar(base, row),
                is_extended ? builder.CreateCast(extension->getOpcode(), own, index->getType()) : own));
  return each;
}

llvm::Value* gather(Lanes& lanes, llvm::Value* pointer, std::int64_t offset, llvm::Type* element,
                    llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  llvm::Type* type = lanes.vector_of(element);
  llvm::Value* zero = llvm::Constant::getNullValue(type);
  if (uses_instructions(lanes))
    return builder.CreateMaskedGather(type, lanes.offset(lanes.vector(pointer, row, part), offset),
                                      llvm::Align(1), mask, zero);
  // Only as reals do 64-bit elements go straight from memory into a lane.
  llvm::Type* loaded = element->isIntegerTy(64) ? builder.getDoubleTy() : element;
  llvm::Value* vector = llvm::PoisonValue::get(lanes.vector_of(loaded));
  for (const auto [lane, address] :
       llvm::enumerate(safe_addresses(lanes, pointer, offset, element, mask, row, part)))
    vector =
        builder.CreateInsertElement(vector, builder.CreateAlignedLoad(loaded, address, llvm::Align(1)), lane);
  vector = builder.CreateBitCast(vector, type);
  return is_full(mask) ? vector : builder.CreateSelect(mask, vector, zero);
}

void scatter(Lanes& lanes, llvm::StoreInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  llvm::Value* pointer = access.getPointerOperand();
  llvm::Value* values = lanes.vector(access.getValueOperand(), row, part);
  llvm::Type* element = access.getValueOperand()->getType();
  if (uses_instructions(lanes) || element->isIntegerTy(1)) {
    builder.CreateMaskedScatter(values, lanes.vector(pointer, row, part), llvm::Align(1), mask);
    return;
  }
  const Scalars addresses = safe_addresses(lanes, pointer, 0, element, mask, row, part);
  for (const auto [value, address] : llvm::zip_equal(take_apart(lanes, values), addresses))
    builder.CreateAlignedStore(value, address, llvm::Align(1));
}

}  // namespace kiln::gen
