#pragma once

#include "analyse/shapes.hpp"
#include "analyse/specialise.hpp"
#include "tune/variant.hpp"

#include <map>

namespace kiln::gen {

/// Accesses of one block, to one buffer, that lie a constant distance apart and can all happen at one place.
struct Run {
  int slot;
  Linear symbolic;      ///< The offset, less each member's constant.
  std::int64_t stride;  ///< From one column to the next.
  std::int64_t size;
  std::vector<std::pair<std::int64_t, llvm::Instruction*>> members;  ///< In the order of the block.
};

/// What a variant asks of a launch, beyond what its interior does.
struct Demands {
  std::vector<std::pair<const Run*, std::int64_t>> alignments;
  std::vector<unsigned> short_buffers;  ///< Arguments with fewer than 2^31 bytes.
};

/// Where each instruction of an item went, for each item of the tile.
using Copies = llvm::DenseMap<const llvm::Value*, llvm::SmallVector<llvm::Value*>>;

inline constexpr std::int64_t widest_access = 16;
inline constexpr std::uint64_t shared_table_bytes = 4096;

/// Needs the buffers apart.
std::vector<Run> find_runs(LinearAnalysis& analysis);

/// With strides along X, and rows along Y.
Shapes tile_shapes(const Item& item);

/// The tiles that promise a gain, with their names, and last a tile of one item.
std::vector<std::pair<std::string, Tile>> choose_tiles(LinearAnalysis& analysis, llvm::ArrayRef<Run> runs,
                                                       bool collects);

/// Makes the function run a whole tile, instruction by instruction. What its items share is done once.
/// Its branches must be the same for all of them.
Copies jam(const Item& item, const Tile& tile);

/// Replaces the accesses that fill an aligned stretch by one.
void widen_runs(llvm::ArrayRef<Run> runs, const Tile& tile,
                llvm::function_ref<llvm::ArrayRef<llvm::Value*>(llvm::Instruction*)> copies_of,
                Demands& demands);

/// Gives each item its own accumulators, so that a tile can be jammed, and afterwards combines them as a
/// tree.
void separate_accumulators(const Item& item);
void join_accumulators(const Item& item);

/// Those of the tables that a block can collect.
std::vector<Table> collectable(const Item& item, llvm::ArrayRef<Table> tables);
void add_collectors(Variant& variant, llvm::ArrayRef<Table> tables);

/// Works out 64-bit products in subscripts in 32 bits, which is right for any access to a short buffer.
void narrow_subscripts(const Item& item, Demands& demands);

/// Has loops unroll whose length follows from small values of `kiln::constant`.
void hint_unrolling(const Item& item);

/// `whole` is of the kernel, and `inner` of its interior.
llvm::Function* write_plan(const Variant& variant, LinearAnalysis& whole, const Interior& interior,
                           LinearAnalysis& inner, const Demands& demands, const llvm::Twine& symbol);

}  // namespace kiln::gen
