#include "cpu/transpose.hpp"

#include "analyse/linear.hpp"
#include "cpu/gathers.hpp"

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
  const std::int64_t size = accessed_bytes(access);
  return columns[pointer].stride == size && std::abs(shapes[pointer].stride.value_or(INT32_MAX)) >= 8 * size;
}

Vectors load_columns(Lanes& lanes, llvm::Value* pointer, int row, int part, llvm::Type* element, int first,
                     int count) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const int height = static_cast<int>(llvm::PowerOf2Ceil(count));
  const EachLane top = lane_addresses(lanes, pointer, row, part);
  Vectors vectors;
  for (int lane = 0; lane < lanes.gang.lanes;) {
    Vectors pieces;
    while (std::ssize(pieces) * height < lanes.gang.lanes) {
      llvm::Value* column = builder.CreateAlignedLoad(
          llvm::FixedVectorType::get(element, count),
          builder.CreateGEP(element, top(lane++), builder.getInt64(first)), llvm::Align(1));
      pieces.push_back(
          builder.CreateShuffleVector(column, llvm::createSequentialMask(0, count, height - count)));
    }
    vectors.push_back(pieces.size() == 1 ? pieces.front() : llvm::concatenateVectors(builder, pieces));
  }
  return unzip_all(builder, std::move(vectors), lanes.gang.lanes);
}

void load_by_columns(Lanes& lanes, llvm::LoadInst& access) {
  std::vector<Vectors> loaded;
  loaded.reserve(lanes.gang.parts);
  for (int part = 0; part < lanes.gang.parts; ++part)
    loaded.push_back(
        load_columns(lanes, access.getPointerOperand(), 0, part, access.getType(), 0, lanes.gang.rows));
  lanes.define(&access, [&](int row, int part) { return loaded[part][row]; });
}

Vectors as_columns(Lanes& lanes, llvm::Value* value) {
  const Gang& gang = lanes.gang;
  const int columns_per_vector = gang.lanes / gang.rows;
  Vectors columns;
  for (int part = 0; part < gang.parts; ++part) {
    Vectors vectors;
    for (int row = 0; row < gang.rows; ++row) vectors.push_back(lanes.vector(value, row, part));
    vectors = zip_all(lanes.builder, std::move(vectors), gang.lanes);
    for (int lane = 0; lane < gang.lanes; ++lane) {
      const auto taken = llvm::createSequentialMask(lane % columns_per_vector * gang.rows, gang.rows, 0);
      columns.push_back(lanes.builder.CreateShuffleVector(vectors[lane / columns_per_vector], taken));
    }
  }
  return columns;
}

}  // namespace kiln::gen
