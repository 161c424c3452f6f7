// The function that a launch calls: it finds its thread's items, runs them, and combines the reductions.
#pragma once

#include "gpu/signature.hpp"

#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen::gpu {

/// Both refuse a kernel that needs more parameters or shared memory than the language has.
std::string print_entry(Translation& translation, const std::string& name);
std::string print_tuned_entry(Translation& general, Translation& tile, const Variant& variant,
                              const std::string& name);

/// What the two have in common.
class EntryPrinter {
 protected:
  /// Writes one of a thread's positions.
  using Positions = llvm::function_ref<Expression(Position, int axis)>;

  EntryPrinter(Translation& translation, const std::string& name, const Variant* variant);

  template <class... Parts>
  void line(const char* format, Parts&&... parts) {
    body_ += indent_ + llvm::formatv(format, std::forward<Parts>(parts)...).str() + "\n";
  }

  /// Declares the shared memory and the accumulators.
  void begin(bool needs_group);
  [[nodiscard]] std::string end() const { return signature_.head + " {\n" + body_ + "}\n"; }
  /// `passed` has a name for each argument that is no position.
  void call(const Translation& callee, llvm::ArrayRef<std::string> passed, Positions position);
  /// X fastest.
  [[nodiscard]] Expression flat_index(llvm::function_ref<Expression(int)> place,
                                      llvm::function_ref<Expression(int)> count) const;
  [[nodiscard]] Expression identity(const Signature::Reduction& reduction) const;
  /// The operation's name in the library.
  static std::string combiner(const Signature::Reduction& reduction);
  void write_partial_of_block(const Signature::Reduction& reduction, const Expression& block);
  static Expression component(const std::string& vector, int axis) { return {vector + "." + "xyz"[axis]}; }

  Translation& translation_;
  const Item& item_;
  const Dialect& dialect_;
  Names& names_;
  Signature signature_;
  std::string group_;
  std::string indent_ = "  ", body_;

 private:
  void declare_shared_memory();
  std::uint64_t declare_group();
};

}  // namespace kiln::gen::gpu
