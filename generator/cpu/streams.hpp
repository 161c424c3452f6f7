// For launches whose data will not stay in any cache.
#pragma once

#include "analyse/linear.hpp"
#include "cpu/lanes.hpp"

namespace kiln::gen {

inline constexpr llvm::StringLiteral is_buffer = "kiln.buffer";
/// Marks a buffer whose stores bypass the cache, if the argument with the second mark is not zero.
inline constexpr llvm::StringLiteral may_be_streamed = "kiln.streamed";
inline constexpr llvm::StringLiteral says_whether_to_stream = "kiln.streams";

/// Whether a value is an argument with this attribute.
bool has_mark(const llvm::Value* value, llvm::StringRef mark);

/// Takes only accesses that a whole gang makes.
class Streamer {
 public:
  Streamer(Lanes& lanes, llvm::Function& scalar, FunctionFacts& facts);

  /// Writes whole cache lines without reading them first. False if it has emitted nothing.
  bool store(llvm::StoreInst& access);
  /// Fetches what a later gang of the row will load, since such stores leave the hardware behind.
  void prefetch(llvm::LoadInst& access);

 private:
  /// Emits a branch. `arm` is told which side it writes.
  void branch(llvm::Value* condition, llvm::function_ref<void(bool)> arm);
  llvm::Value* is_streaming();

  Lanes& lanes_;
  FunctionFacts& facts_;
  llvm::Argument* flag_ = nullptr;  ///< Null if the kernel has nothing to stream.
  std::vector<llvm::LoadInst*> prefetched_;
};

}  // namespace kiln::gen
