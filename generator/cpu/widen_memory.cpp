#include "cpu/widen_memory.hpp"

#include "cpu/gathers.hpp"
#include "cpu/nearby.hpp"
#include "cpu/transpose.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace kiln::gen {
namespace {

bool is_owned(const llvm::Value* pointer) { return has_mark(pointer, owned_by_gang); }

bool fits_one_gather(const Interleaved& neighbours) {
  const int count = neighbours.members.rbegin()->first + 1;
  return count % 2 == 0 && count * accessed_bytes(*neighbours.anchor) <= 8;
}

/// AVX-512 can permute 16-bit words across a whole register, but not bytes.
llvm::Value* pick_bytes(llvm::IRBuilder<>& builder, llvm::Value* bytes, int first, int stride, int lanes) {
  const unsigned count = llvm::cast<llvm::FixedVectorType>(bytes->getType())->getNumElements();
  llvm::SmallVector<int> picks;
  llvm::SmallVector<llvm::Constant*> shifts;
  for (int lane = 0; lane < lanes; ++lane) {
    picks.push_back((first + lane * stride) / 2);
    shifts.push_back(builder.getInt16((first + lane * stride) % 2 * 8));
  }
  llvm::Value* words = builder.CreateShuffleVector(
      builder.CreateBitCast(builder.CreateFreeze(bytes),
                            llvm::FixedVectorType::get(builder.getInt16Ty(), count / 2)),
      picks);
  return builder.CreateTrunc(builder.CreateLShr(words, llvm::ConstantVector::get(shifts)),
                             llvm::FixedVectorType::get(builder.getInt8Ty(), lanes));
}

/// From a mask of items to one of the words that their accesses touch.
llvm::Value* spread(llvm::IRBuilder<>& builder, llvm::Value* mask, const Interleaved& group) {
  const int lanes = static_cast<int>(llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements());
  llvm::SmallVector<int> picks;
  for (int word = 0; word < lanes * group.factor; ++word)
    picks.push_back(group.members.contains(word % group.factor) ? word / group.factor : lanes);
  return builder.CreateShuffleVector(mask, llvm::Constant::getNullValue(mask->getType()), picks);
}

}  // namespace

void MemoryWidener::plan(llvm::BasicBlock& block, const Mask& mask) {
  groups_.clear();
  if (lanes_.gang.lanes > 1)
    groups_ = finder_.find(block, llvm::all_of(mask, is_full) || lanes_.target.has_mask_registers);
  llvm::erase_if(groups_, [&](const Interleaved& group) {
    if (llvm::all_of(mask, is_full) && can_transpose(lanes_.gang) &&
        runs_down_columns(*group.anchor, lanes_.shapes, columns_))
      return true;
    return lanes_.shapes[llvm::getLoadStorePointerOperand(group.anchor)].is_varying() &&
           !fits_one_gather(group) && (!llvm::all_of(mask, is_full) || lanes_.gang.lanes < group.factor);
  });
}

llvm::Value* MemoryWidener::load(llvm::LoadInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  llvm::Type* type = lanes_.vector_of(access.getType());
  const llvm::Align alignment(accessed_bytes(access));
  llvm::Value* zero = llvm::Constant::getNullValue(type);
  const auto contiguous = [&](llvm::Value* first, llvm::Value* active) -> llvm::Value* {
    if (is_full(mask) || is_owned(pointer)) return builder.CreateAlignedLoad(type, first, alignment);
    return builder.CreateMaskedLoad(type, first, alignment, active, zero);
  };
  const auto stride = lanes_.shapes[pointer].stride;
  if (stride == accessed_bytes(access)) return contiguous(lanes_.scalar(pointer, row, part), mask);
  if (stride == -accessed_bytes(access)) {
    llvm::Value* lowest = lanes_.offset(lanes_.scalar(pointer, row, part), *stride * (lanes_.gang.lanes - 1));
    return builder.CreateVectorReverse(contiguous(lowest, builder.CreateVectorReverse(mask)));
  }
  return load_unordered(lanes_, access, mask, row, part);
}

void MemoryWidener::store(llvm::StoreInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  llvm::Value* value = lanes_.vector(access.getValueOperand(), row, part);
  const llvm::Align alignment(accessed_bytes(access));
  const auto contiguous = [&](llvm::Value* values, llvm::Value* first, llvm::Value* active) {
    if (is_full(mask)) {
      builder.CreateAlignedStore(values, first, alignment);
    } else if (is_owned(pointer)) {
      llvm::Value* old = builder.CreateAlignedLoad(values->getType(), first, alignment);
      builder.CreateAlignedStore(builder.CreateSelect(active, values, old), first, alignment);
    } else {
      builder.CreateMaskedStore(values, first, alignment, active);
    }
  };
  const auto stride = lanes_.shapes[pointer].stride;
  if (stride == accessed_bytes(access)) return contiguous(value, lanes_.scalar(pointer, row, part), mask);
  if (stride == -accessed_bytes(access)) {
    llvm::Value* lowest = lanes_.offset(lanes_.scalar(pointer, row, part), *stride * (lanes_.gang.lanes - 1));
    llvm::Value* reversed = builder.CreateVectorReverse(value);
    return contiguous(reversed, lowest, builder.CreateVectorReverse(mask));
  }
  store_unordered(lanes_, access, mask, row, part);
}

/// Reads from the first member of the first item to the last member of the last, and nothing beyond.
void MemoryWidener::load_together(const Interleaved& group, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const int lanes = lanes_.gang.lanes;
  const std::int64_t size = accessed_bytes(*group.anchor);
  llvm::Type* word = builder.getIntNTy(size * 8);
  const int length = (lanes - 1) * group.factor + group.members.rbegin()->first + 1;
  std::map<std::pair<int, int>, llvm::Value*> wide;
  lanes_.for_each_copy(lanes_.shapes[group.anchor], [&](int row, int part) {
    llvm::Value* first = lanes_.offset(
        lanes_.scalar(llvm::getLoadStorePointerOperand(group.anchor), row, part), -size * group.anchor_place);
    if (llvm::Value* active = lanes_.mask_for(mask, lanes_.shapes[group.anchor], row, part);
        !is_full(active)) {
      llvm::Type* type = llvm::FixedVectorType::get(word, lanes * group.factor);
      wide[{row, part}] = builder.CreateMaskedLoad(
          type, first, llvm::Align(size), spread(builder, active, group), llvm::Constant::getNullValue(type));
      return;
    }
    // The code generator has good sequences for exactly this form.
    if (length == lanes * group.factor) {
      wide[{row, part}] =
          builder.CreateAlignedLoad(llvm::FixedVectorType::get(word, length), first, llvm::Align(size));
      return;
    }
    // Whole vectors, the last of which overlaps the one before it.
    llvm::SmallVector<llvm::Value*> pieces;
    for (int start = 0; start < length; start += lanes) {
      const int overlap = std::max(0, start + lanes - length);
      llvm::Value* piece = builder.CreateAlignedLoad(
          lanes_.vector_of(word), lanes_.offset(first, (start - overlap) * size), llvm::Align(size));
      pieces.push_back(
          builder.CreateShuffleVector(piece, llvm::createSequentialMask(overlap, lanes - overlap, overlap)));
    }
    wide[{row, part}] = llvm::concatenateVectors(builder, pieces);
  });
  for (const auto& [place, member] : group.members) {
    lanes_.define(member, [&, first = place, type = member->getType()](int row, int part) {
      if (size == 1 && lanes_.target.vector_bits == 512 && lanes == 64)
        return pick_bytes(builder, wide[{row, part}], first, group.factor, lanes);
      llvm::Value* words =
          builder.CreateShuffleVector(wide[{row, part}], llvm::createStrideMask(first, group.factor, lanes));
      return builder.CreateBitOrPointerCast(words, lanes_.vector_of(type));
    });
  }
}

void MemoryWidener::store_together(const Interleaved& group, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const int lanes = lanes_.gang.lanes;
  const std::int64_t size = accessed_bytes(*group.anchor);
  llvm::Type* words = lanes_.vector_of(builder.getIntNTy(size * 8));
  lanes_.for_each_copy(lanes_.shapes[group.anchor], [&](int row, int part) {
    llvm::SmallVector<llvm::Value*> columns(group.factor, llvm::Constant::getNullValue(words));
    for (const auto& [place, member] : group.members)
      columns[place] = builder.CreateBitOrPointerCast(lanes_.vector(member->getOperand(0), row, part), words);
    llvm::Value* all = builder.CreateShuffleVector(llvm::concatenateVectors(builder, columns),
                                                   llvm::createInterleaveMask(lanes, group.factor));
    llvm::Value* first = lanes_.offset(
        lanes_.scalar(llvm::getLoadStorePointerOperand(group.anchor), row, part), -size * group.anchor_place);
    llvm::Value* written =
        spread(builder, lanes_.mask_for(mask, lanes_.shapes[group.anchor], row, part), group);
    if (is_full(written)) {
      builder.CreateAlignedStore(all, first, llvm::Align(size));
    } else {
      builder.CreateMaskedStore(all, first, llvm::Align(size), written);
    }
  });
}

/// A gather costs by the element, so each lane loads its neighbours as one.
void MemoryWidener::load_neighbours(const Interleaved& group, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const std::int64_t size = accessed_bytes(*group.anchor);
  const Shape shape = lanes_.shapes[group.anchor];
  llvm::Value* pointer = group.anchor->getOperand(0);
  llvm::Type* word = builder.getIntNTy(size * 8);
  std::map<std::pair<int, int>, llvm::SmallVector<llvm::Value*>> loaded;
  lanes_.for_each_copy(shape, [&](int row, int part) {
    const int count = group.members.rbegin()->first + 1;
    if (!fits_one_gather(group)) {
      loaded[{row, part}] = load_columns(lanes_, pointer, row, part, word, -group.anchor_place, count);
      return;
    }
    llvm::Value* words =
        gather(lanes_, pointer, -size * group.anchor_place, builder.getIntNTy(size * 8 * count),
               lanes_.mask_for(mask, shape, row, part), row, part);
    words = builder.CreateBitCast(words, llvm::FixedVectorType::get(word, count * lanes_.gang.lanes));
    for (int place = 0; place < count; ++place)
      loaded[{row, part}].push_back(
          builder.CreateShuffleVector(words, llvm::createStrideMask(place, count, lanes_.gang.lanes)));
  });
  for (const auto& [place, member] : group.members) {
    lanes_.define(member, [&, index = place, type = member->getType()](int row, int part) {
      return lanes_.builder.CreateBitOrPointerCast(loaded[{row, part}][index], lanes_.vector_of(type));
    });
  }
}

void MemoryWidener::widen(llvm::Instruction& access, const Mask& mask) {
  auto* as_load = llvm::dyn_cast<llvm::LoadInst>(&access);
  if (as_load != nullptr && llvm::all_of(mask, is_full)) streamer_.prefetch(*as_load);
  for (const Interleaved& group : groups_) {
    if (group.anchor == &access && lanes_.shapes[access.getOperand(0)].is_varying() && as_load != nullptr)
      return load_neighbours(group, mask);
    if (group.anchor == &access)
      return as_load != nullptr ? load_together(group, mask) : store_together(group, mask);
    if (llvm::is_contained(llvm::make_second_range(group.members), &access)) return;
  }
  if (llvm::all_of(mask, is_full)) {
    if (can_transpose(lanes_.gang) && runs_down_columns(access, lanes_.shapes, columns_))
      return as_load != nullptr ? load_by_columns(lanes_, *as_load)
                                : streamer_.store_columns(llvm::cast<llvm::StoreInst>(access));
    if (as_load == nullptr && streamer_.store(llvm::cast<llvm::StoreInst>(access))) return;
  }
  const Shape shape = lanes_.shapes[&access];
  lanes_.define(&access, [&](int row, int part) -> llvm::Value* {
    if (!shape.is_varying()) {
      llvm::Value* pointer = lanes_.safe_pointer(llvm::getLoadStorePointerOperand(&access),
                                                 llvm::getLoadStoreType(&access), mask, shape, row);
      if (as_load != nullptr)
        return lanes_.builder.CreateAlignedLoad(access.getType(), pointer,
                                                llvm::Align(accessed_bytes(access)), access.getName());
      return lanes_.builder.CreateAlignedStore(lanes_.scalar(access.getOperand(0), row), pointer,
                                               llvm::Align(accessed_bytes(access)));
    }
    llvm::Value* active = lanes_.mask_for(mask, shape, row, part);
    if (as_load != nullptr) return load(*as_load, active, row, part);
    store(llvm::cast<llvm::StoreInst>(access), active, row, part);
    return nullptr;
  });
}

}  // namespace kiln::gen
