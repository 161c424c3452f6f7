#include "cpu/transpose.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace kiln::gen {
namespace {

using Vectors = llvm::SmallVector<llvm::Value*>;

/// Perfect shuffles of the vectors, taken as one array, which turn rows into columns laid end to end.
Vectors zip_all(llvm::IRBuilder<>& builder, Vectors vectors, int lanes) {
  const auto both = llvm::createInterleaveMask(lanes, 2);
  const std::size_t half = vectors.size() / 2;
  for (std::size_t round = 1; round < vectors.size(); round *= 2) {
    Vectors zipped;
    for (std::size_t index = 0; index < half; ++index)
      for (const int start : {0, lanes})
        zipped.push_back(builder.CreateShuffleVector(vectors[index], vectors[index + half],
                                                     llvm::ArrayRef(both).slice(start, lanes)));
    vectors = std::move(zipped);
  }
  return vectors;
}

Vectors unzip_all(llvm::IRBuilder<>& builder, Vectors vectors, int lanes) {
  for (std::size_t round = 1; round < vectors.size(); round *= 2) {
    Vectors unzipped;
    for (const int start : {0, 1})
      for (std::size_t index = 0; index < vectors.size(); index += 2)
        unzipped.push_back(builder.CreateShuffleVector(vectors[index], vectors[index + 1],
                                                       llvm::createStrideMask(start, 2, lanes)));
    vectors = std::move(unzipped);
  }
  return vectors;
}

/// The address of each lane. A last step that the lanes share is taken after they are apart, so that a loop
/// can take them apart once.
Vectors each_lane(Lanes& lanes, llvm::Value* pointer, int row, int part) {
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  const bool is_shared =
      step != nullptr && step->getNumIndices() == 1 && lanes.shapes[step->getOperand(1)].is_same_in_row();
  llvm::Value* addresses = lanes.vector(is_shared ? step->getPointerOperand() : pointer, row, part);
  Vectors each;
  for (int lane = 0; lane < lanes.gang.lanes; ++lane) {
    llvm::Value* address = lanes.builder.CreateExtractElement(addresses, lane);
    each.push_back(is_shared ? lanes.builder.CreateGEP(step->getSourceElementType(), address,
                                                       lanes.scalar(step->getOperand(1), row))
                             : address);
  }
  return each;
}

}  // namespace

bool runs_down_columns(llvm::Instruction& access, const Shapes& shapes, const Shapes& columns) {
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  if (pointer == nullptr || runs_per_item(access)) return false;
  const auto size =
      static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access)));
  return columns[pointer].stride == size && std::abs(shapes[pointer].stride.value_or(INT32_MAX)) >= 8 * size;
}

Vectors load_columns(Lanes& lanes, llvm::Value* pointer, int row, int part, llvm::Type* element, int first,
                     int count) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const int height = static_cast<int>(llvm::PowerOf2Ceil(count));
  const auto tops = each_lane(lanes, pointer, row, part);
  Vectors vectors;
  for (const auto* next = tops.begin(); next != tops.end();) {
    Vectors pieces;
    while (std::ssize(pieces) * height < lanes.gang.lanes) {
      llvm::Value* column = builder.CreateAlignedLoad(
          llvm::FixedVectorType::get(element, count),
          builder.CreateGEP(element, *next++, builder.getInt64(first)), llvm::Align(1));
      pieces.push_back(
          builder.CreateShuffleVector(column, llvm::createSequentialMask(0, count, height - count)));
    }
    vectors.push_back(pieces.size() == 1 ? pieces.front() : llvm::concatenateVectors(builder, pieces));
  }
  return unzip_all(builder, std::move(vectors), lanes.gang.lanes);
}

void widen_by_columns(Lanes& lanes, llvm::Instruction& access) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const Gang& gang = lanes.gang;
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  if (llvm::isa<llvm::LoadInst>(access)) {
    std::vector<Vectors> loaded;
    loaded.reserve(gang.parts);
    for (int part = 0; part < gang.parts; ++part)
      loaded.push_back(load_columns(lanes, pointer, 0, part, access.getType(), 0, gang.rows));
    lanes.define(&access, [&](int row, int part) { return loaded[part][row]; });
    return;
  }
  const int columns_per_vector = gang.lanes / gang.rows;
  for (int part = 0; part < gang.parts; ++part) {
    Vectors vectors;
    for (int row = 0; row < gang.rows; ++row)
      vectors.push_back(lanes.vector(access.getOperand(0), row, part));
    vectors = zip_all(builder, std::move(vectors), gang.lanes);
    for (const auto [lane, top] : llvm::enumerate(each_lane(lanes, pointer, 0, part))) {
      const auto taken = llvm::createSequentialMask(lane % columns_per_vector * gang.rows, gang.rows, 0);
      builder.CreateAlignedStore(builder.CreateShuffleVector(vectors[lane / columns_per_vector], taken), top,
                                 llvm::Align(1));
    }
  }
}

}  // namespace kiln::gen
