// One item on its way to one dialect: what the item's function and the entry are both printed from.
#pragma once

#include "analyse/structure.hpp"
#include "gpu/values.hpp"

#include <memory>

namespace kiln::gen::gpu {

/// What the functions of one source share.
struct File {
  File(const Dialect& target, const llvm::DataLayout& layout)
      : dialect(target), types(target, names, layout) {}

  const Dialect& dialect;
  Names names;
  Types types;
};

/// The members are made in order, each from those before it.
struct Translation {
  struct Erase {
    void operator()(llvm::Function* copy) const { copy->eraseFromParent(); }
  };

  Translation(const Item& source, File& file, llvm::StringRef name);

  /// Whether the item's function takes this argument: each slot's, and any other that it uses.
  [[nodiscard]] bool passes(const llvm::Argument& argument) const;

  const Item& item;
  const Dialect& dialect;
  std::unique_ptr<llvm::Function, Erase> function;  ///< A prepared copy.
  bool is_masked;
  std::unique_ptr<Node> tree;
  Names& names;
  std::string item_name;
  std::vector<std::string> argument_names;
  Context context;  ///< A name is empty if the item has no need of it.
  Types& types;
  Memory memory;
  Values values;
};

/// The constant tables, and the function that runs one item.
std::string print_item(Translation& translation);

/// As in `alignas(16) float tile[4][4]`, with `qualifier` before the type.
std::string declare_aligned(const Object& object, std::uint64_t alignment, llvm::StringRef qualifier);

/// `opening(a, b)`, over as many lines as it needs.
std::string wrapped_list(const std::string& opening, llvm::ArrayRef<std::string> parts);

}  // namespace kiln::gen::gpu
