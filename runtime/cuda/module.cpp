#include "cuda/module.hpp"

#include "cuda/attempted.hpp"
#include "fail.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace kiln::cuda {
namespace {

using detail::fail;

/// What the driver's own compiler is told, if the image is PTX, and what it says back.
class JitOptions {
 public:
  explicit JitOptions(const CompilationOptions& options) {
    add(CU_JIT_ERROR_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(log_.data()));
    add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_.size());
    if (!options.optimize) add(CU_JIT_OPTIMIZATION_LEVEL, 0);
    if (options.debug_info) add(CU_JIT_GENERATE_DEBUG_INFO, 1);
    if (options.line_info) add(CU_JIT_GENERATE_LINE_INFO, 1);
    if (options.max_registers != 0) add(CU_JIT_MAX_REGISTERS, options.max_registers);
  }
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  [[nodiscard]] CUresult load(CUmodule* module, const void* image) {
    return api().load_module.attempt(module, image, names_.size(), names_.data(), values_.data());
  }
  [[nodiscard]] std::string log() const { return log_.substr(0, log_.find('\0')); }

 private:
  void add(CUjit_option name, std::uintptr_t value) {
    names_.push_back(name);
    values_.push_back(reinterpret_cast<void*>(value));
  }

  std::string log_ = std::string(std::size_t{16} << 10, '\0');
  std::vector<CUjit_option> names_;
  std::vector<void*> values_;
};

class Module {
 public:
  Module(const Context& context, CompiledKernel compiled, const CompilationOptions& options)
      : context_(context), kernel_(std::move(compiled)) {
    JitOptions jit(options);
    const auto start = std::chrono::steady_clock::now();
    // PTX is a string, and so ends in the zero that the driver looks for.
    const CUresult result = jit.load(&kernel_.module_handle, kernel_.binary().data());
    if (result != CUDA_SUCCESS)
      fail("cannot load '", kernel_.name, "' on ", context.gpu().name, ", whose driver supports CUDA ",
           driver_version(), ": ", api().library.explain(result), jit.log().empty() ? "" : "\n", jit.log());
    if (kernel_.cubin.empty()) kernel_.compilation_time += std::chrono::steady_clock::now() - start;
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() {
    ignoring_errors([&] {
      const Context::Scope scope(context_);
      api().unload_module(kernel_.module_handle);
    });
  }

  [[nodiscard]] CompiledKernel& kernel() { return kernel_; }

 private:
  const Context& context_;
  CompiledKernel kernel_;
};

void find_function(CompiledKernel& kernel) {
  const CUresult result =
      api().get_function.attempt(&kernel.function_handle, kernel.module_handle, kernel.entry_point.c_str());
  if (result == CUDA_ERROR_NOT_FOUND)
    fail("the image of '", kernel.name, "' has no entry point named '", kernel.entry_point, "'");
  api().library.check(result, "cuModuleGetFunction");
}

void read_attributes(CompiledKernel& kernel) {
  const auto read = [&](CUfunction_attribute attribute) {
    int value = 0;
    api().get_function_attribute(&value, attribute, kernel.function_handle);
    return value;
  };
  kernel.max_threads_per_block = read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  kernel.attributes.registers = read(CU_FUNC_ATTRIBUTE_NUM_REGS);
  kernel.attributes.shared_bytes = read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  kernel.attributes.local_bytes = read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  kernel.attributes.constant_bytes = read(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  kernel.required_shared_memory = kernel.attributes.shared_bytes;
}

}  // namespace

std::shared_ptr<const CompiledKernel> load_module(const Context& context, CompiledKernel kernel,
                                                  const CompilationOptions& options) {
  const Context::Scope scope(context);
  const auto module = std::make_shared<Module>(context, std::move(kernel), options);
  CompiledKernel& loaded = module->kernel();
  find_function(loaded);
  read_attributes(loaded);
  const std::size_t most_dynamic =
      context.gpu().limits.shared_memory_per_block_optin - loaded.required_shared_memory;
  api().set_function_attribute(loaded.function_handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(most_dynamic));
  return {module, &loaded};
}

}  // namespace kiln::cuda
