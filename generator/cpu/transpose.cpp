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

}  // namespace

bool runs_down_columns(llvm::Instruction& access, const Shapes& shapes, const Shapes& columns) {
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  if (pointer == nullptr || runs_per_item(access)) return false;
  const auto size =
      static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access)));
  return columns[pointer].stride == size && std::abs(shapes[pointer].stride.value_or(INT32_MAX)) >= 8 * size;
}

void widen_by_columns(Lanes& lanes, llvm::Instruction& access) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const Gang& gang = lanes.gang;
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  llvm::Type* column = llvm::FixedVectorType::get(llvm::getLoadStoreType(&access), gang.rows);
  const llvm::Align alignment(access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access)));
  const int columns_per_vector = gang.lanes / gang.rows;
  std::vector<Vectors> loaded;
  for (int part = 0; part < gang.parts; ++part) {
    const Shape address = lanes.shapes[pointer];
    const auto top = [&](int lane) {
      return address.is_varying() ? builder.CreateExtractElement(lanes.vector(pointer, 0, part), lane)
                                  : lanes.offset(lanes.scalar(pointer, 0, part), *address.stride * lane);
    };
    Vectors vectors;
    if (llvm::isa<llvm::StoreInst>(access)) {
      for (int row = 0; row < gang.rows; ++row)
        vectors.push_back(lanes.vector(access.getOperand(0), row, part));
      vectors = zip_all(builder, std::move(vectors), gang.lanes);
      for (int lane = 0; lane < gang.lanes; ++lane) {
        const auto taken = llvm::createSequentialMask(lane % columns_per_vector * gang.rows, gang.rows, 0);
        builder.CreateAlignedStore(builder.CreateShuffleVector(vectors[lane / columns_per_vector], taken),
                                   top(lane), alignment);
      }
      continue;
    }
    for (int first = 0; first < gang.lanes; first += columns_per_vector) {
      Vectors pieces;
      for (int lane = first; lane < first + columns_per_vector; ++lane)
        pieces.push_back(builder.CreateAlignedLoad(column, top(lane), alignment));
      vectors.push_back(pieces.size() == 1 ? pieces.front() : llvm::concatenateVectors(builder, pieces));
    }
    loaded.push_back(unzip_all(builder, std::move(vectors), gang.lanes));
  }
  if (!loaded.empty()) lanes.define(&access, [&](int row, int part) { return loaded[part][row]; });
}

}  // namespace kiln::gen
