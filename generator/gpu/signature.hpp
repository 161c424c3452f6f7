// The parameters of the entry. CUDA takes each as it is; Metal takes all that is no address in one struct.
#pragma once

#include "gpu/translation.hpp"
#include "tune/variant.hpp"

namespace kiln::gen::gpu {

/// What a launch passes, in order: to a variant, or with none to the plain source.
std::vector<detail::CudaArgument> launch_arguments(const Translation& translation, const Variant* variant);

/// The head of the entry, and how its body reads what it is given.
struct Signature {
  struct Axis {
    std::string extent, origin, first_block, inside_begin, inside_end;
  };
  struct Reduction {
    SlotKind kind;
    const Object* accumulator;
    std::string partials;
  };

  std::string head;
  std::vector<std::string> passed;  ///< For each argument of the item that is no position.
  std::array<Axis, 3> axes;
  std::vector<Reduction> reductions;
  std::string failure;  ///< Empty if no item can fail.
  std::string counter;
  std::string local_id = "threadIdx", block = "blockIdx", block_size = "blockDim";
  std::string dynamic_shared_memory;  ///< Its declaration, if the body needs one.
};

/// Refuses a kernel with more parameters than the language takes.
Signature make_signature(Translation& translation, const std::string& name, const Variant* variant);

/// `origin_x` for `origin` and 0.
inline std::string on_axis(llvm::StringRef stem, int axis) { return stem.str() + "_" + "xyz"[axis]; }

inline unsigned group_size(const Item& item) { return item.group[0] * item.group[1] * item.group[2]; }

}  // namespace kiln::gen::gpu
