#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {

Shapes tile_shapes(const Item& item) {
  std::vector<Shape> arguments;
  for (const Input& input : item.inputs) {
    const bool is_id = input.is(Position::thread_id);
    arguments.push_back({is_id && input.index == 0 ? 1 : 0, is_id && input.index == 1});
  }
  return {*item.function, arguments};
}

Copies jam(const Item& item, const Tile& tile) {
  llvm::Function& function = *item.function;
  const Shapes shapes = tile_shapes(item);
  const auto originals = instructions_of(function);
  Copies copies;
  // `make` is asked only for the items that can differ from all before them.
  const auto define = [&](llvm::Value* value, llvm::function_ref<llvm::Value*(int column, int row)> make) {
    const Shape shape = shapes[value];
    const bool is_own =
        llvm::isa<llvm::Instruction>(value) && runs_per_item(*llvm::cast<llvm::Instruction>(value));
    llvm::SmallVector<llvm::Value*> all = {value};
    for (int index = 1; index < tile.items(); ++index) {
      const int column = shape.is_same_in_row() && !is_own ? 0 : index % tile.columns;
      const int row = shape.per_row || is_own ? index / tile.columns : 0;
      const int same = row * tile.columns + column;
      all.push_back(same < index ? all[same] : make(column, row));
    }
    copies[value] = std::move(all);
  };
  llvm::IRBuilder<> builder(&function.front().front());
  for (llvm::Argument& argument : function.args()) {
    define(&argument, [&](int column, int row) {
      return builder.CreateAdd(
          &argument, llvm::ConstantInt::get(argument.getType(), column * tile.spacing + row), "", true, true);
    });
  }
  for (llvm::Instruction* original : originals) {
    llvm::Instruction* last = original;
    define(original, [&](int, int) {
      llvm::Instruction* copy = original->clone();
      copy->insertAfter(std::exchange(last, copy));
      copy->setName(original->getName());
      return copy;
    });
  }
  for (llvm::Instruction* original : originals) {
    llvm::SmallPtrSet<llvm::Value*, 16> done = {original};
    for (const auto [index, copy] : llvm::enumerate(copies[original])) {
      if (!done.insert(copy).second) continue;
      for (llvm::Use& operand : llvm::cast<llvm::User>(copy)->operands())
        if (const auto found = copies.find(operand); found != copies.end()) operand.set(found->second[index]);
    }
  }
  return copies;
}

}  // namespace kiln::gen
