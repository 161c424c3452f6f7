// What each pointer points into, and so how to write an address as `p[i].mass`.
#pragma once

#include "gpu/types.hpp"
#include "item.hpp"

#include <llvm/ADT/MapVector.h>

namespace kiln::gen::gpu {

/// A variable of the printed source that addresses start from.
struct Object {
  std::string name;
  DataType type;  ///< If it is a pointer, the type that it points to.
  bool is_pointer = false;
  Space space = Space::thread;
  bool is_read_only = false;
};

/// `constant` plus the sum of each index times its stride.
struct Offset {
  struct Term {
    const llvm::Value* index;
    std::int64_t stride;
    std::uint64_t bound;  ///< The length of the array that the user's code applied the index to, or zero.
  };
  llvm::SmallVector<Term, 2> terms;
  std::int64_t constant = 0;

  [[nodiscard]] bool is_zero() const { return terms.empty() && constant == 0; }
  [[nodiscard]] bool is_multiple_of(std::uint64_t size) const;
  /// Moves out as much as is a whole number of elements, and returns that number.
  Offset take_elements(std::uint64_t size);
};

/// An address as a way down through an object's elements and members, and the bytes that are left to add.
struct Path {
  struct Step {
    std::string member;  ///< Empty for a subscript.
    Offset index;
  };
  const Object* object;
  std::vector<Step> steps;
  const DataType* type;  ///< Where the steps end.
  Offset rest;
};

class Memory {
 public:
  /// `function` is a prepared copy of the item's. `argument_names` has a name for each of its arguments.
  Memory(const Item& item, const llvm::Function& function, llvm::ArrayRef<std::string> argument_names,
         const Dialect& dialect, Types& types, Names& names);

  /// Arguments, private variables, tables, and the pointers that the code chooses or computes.
  [[nodiscard]] const llvm::MapVector<const llvm::Value*, Object>& objects() const { return objects_; }
  [[nodiscard]] const Object& object(const llvm::Value& root) const { return objects_.find(&root)->second; }

  /// Goes down until it reaches a type that `is_wanted`, or can go no further without leaving an array's
  /// bounds. The object is null for a null pointer.
  [[nodiscard]] Path path(const llvm::Value& address,
                          llvm::function_ref<bool(const DataType&)> is_wanted) const;

 private:
  void add_argument(const llvm::Argument& argument, const std::string& name);
  void add_tables(const llvm::Constant& user, llvm::SmallVectorImpl<const llvm::Constant*>& unfinished);
  void add_pointer(const llvm::Instruction& pointer);
  Object& add(const llvm::Value& target, std::string name, DataType type);
  void settle_pointer_types(llvm::ArrayRef<const llvm::Instruction*> pointers);

  const Item& item_;
  const Dialect& dialect_;
  const llvm::DataLayout& layout_;
  Types& types_;
  Names& names_;
  llvm::MapVector<const llvm::Value*, Object> objects_;
};

/// The name that the user gave a value, if any.
inline llvm::StringRef user_name(const llvm::Value& value) { return value.getName().split('.').first; }

}  // namespace kiln::gen::gpu
