#include "cpu/gathers.hpp"

namespace kiln::gen {
namespace {

/// Idle lanes are sent to the stack.
EachLane safe_addresses(Lanes& lanes, llvm::Value* pointer, std::int64_t offset, llvm::Type* element,
                        llvm::Value* mask, int row, int part) {
  if (is_full(mask)) {
    return [&lanes, offset, address = lane_addresses(lanes, pointer, row, part)](int lane) {
      return lanes.offset(address(lane), offset);
    };
  }
  llvm::Value* spare = lanes.builder.CreateVectorSplat(lanes.gang.lanes, lanes.variable(element));
  return lanes.take_apart(
      lanes.builder.CreateSelect(mask, lanes.offset(lanes.vector(pointer, row, part), offset), spare));
}

bool uses_instructions(const Lanes& lanes) {
  return lanes.gang.lanes == 1 || (lanes.is_compact && lanes.target.has_mask_registers);
}

}  // namespace

EachLane lane_addresses(Lanes& lanes, llvm::Value* pointer, int row, int part) {
  llvm::IRBuilder<>& builder = lanes.builder;
  if (const auto stride = lanes.shapes[pointer].stride) {
    return [&lanes, stride, first = lanes.scalar(pointer, row, part)](int lane) {
      return lanes.offset(first, *stride * lane);
    };
  }
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (step == nullptr || step->getNumIndices() != 1)
    return lanes.take_apart(lanes.vector(pointer, row, part));
  llvm::Value* base = step->getPointerOperand();
  llvm::Value* index = step->getOperand(1);
  llvm::Type* element = step->getSourceElementType();
  if (lanes.shapes[index].is_same_in_row()) {
    return [&builder, element, start = lane_addresses(lanes, base, row, part),
            by = lanes.scalar(index, row)](int lane) { return builder.CreateGEP(element, start(lane), by); };
  }
  if (!lanes.shapes[base].is_same_in_row()) return lanes.take_apart(lanes.vector(pointer, row, part));
  // A load extends an index for nothing.
  auto* extension = llvm::dyn_cast<llvm::CastInst>(index);
  const bool is_extended = llvm::isa<llvm::SExtInst, llvm::ZExtInst>(index) &&
                           llvm::is_contained({8U, 16U, 32U}, extension->getSrcTy()->getIntegerBitWidth());
  const EachLane own =
      lanes.take_apart(lanes.vector(is_extended ? extension->getOperand(0) : index, row, part));
  return [&builder, element, index, own, start = lanes.scalar(base, row)](int lane) {
    return builder.CreateGEP(
        element, start, builder.CreateIntCast(own(lane), index->getType(), llvm::isa<llvm::SExtInst>(index)));
  };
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
  const EachLane address = safe_addresses(lanes, pointer, offset, element, mask, row, part);
  for (int lane = 0; lane < lanes.gang.lanes; ++lane)
    vector = builder.CreateInsertElement(
        vector, builder.CreateAlignedLoad(loaded, address(lane), llvm::Align(1)), lane);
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
  const EachLane address = safe_addresses(lanes, pointer, 0, element, mask, row, part);
  const EachLane value = lanes.take_apart(values);
  for (int lane = 0; lane < lanes.gang.lanes; ++lane) {
    llvm::Value* place = address(lane);
    builder.CreateAlignedStore(value(lane), place, llvm::Align(1));
  }
}

}  // namespace kiln::gen
