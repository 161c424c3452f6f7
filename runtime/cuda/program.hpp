#pragma once

#include "cuda/constants.hpp"
#include "cuda/launch.hpp"

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

namespace kiln::cuda {

class Gpu;

/// A kernel's sources on one GPU, each compiled and loaded when a launch first wants it.
class Program {
 public:
  Program(Gpu& gpu, const KernelRegistrationInfo& info, CompilationOptions options);

  /// Loads now whatever a launch without constants may want. Returns the plain source's kernel.
  const CompiledKernel& load_all(const KernelRegistrationInfo& info);

  /// The first variant that is right for the call and promises a gain, or else the plain source.
  Launchable choose(const detail::Call& call);

 private:
  struct Loaded {
    std::atomic<bool> is_settled = false;
    std::shared_ptr<const CompiledKernel> kernel;  ///< Null for a variant that is not to be used.
    int block_size = 0;
  };

  /// A variant with constants compiled in. Once it is claimed, its key is read without a lock.
  struct Specialised {
    std::atomic<bool> is_claimed = false;
    std::size_t variant = 0;
    Constants constants;
    Loaded loaded;
  };

  /// Past this, further values of a kernel's constants are passed as ordinary arguments.
  static constexpr std::size_t most_specialised = 16;

  const CompiledKernel& plain(const KernelRegistrationInfo& info);
  const Loaded* tuned(Loaded& loaded, const KernelRegistrationInfo& info, std::size_t variant,
                      const Constants& constants);
  void settle(Loaded& loaded, std::shared_ptr<const CompiledKernel> kernel) const;
  const Loaded* specialised(const detail::Call& call, std::size_t variant);
  void claim(Specialised& entry, std::size_t variant, const Constants& constants);

  Gpu& gpu_;
  CompilationOptions options_;
  Loaded plain_;
  std::deque<Loaded> variants_;
  std::mutex loading_, claiming_;
  std::array<Specialised, most_specialised> specialised_;
};

}  // namespace kiln::cuda
