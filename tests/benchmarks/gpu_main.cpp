// Times Kiln's CUDA code beside the same kernels under nvcc. It takes the CPU benchmark's options.
#include "harness/contestants.hpp"
#include "harness/module.hpp"
#include "harness/options.hpp"
#include "harness/tables.hpp"
#include "workloads.hpp"

#include <iostream>

namespace bench {
namespace {

/// A copy of a problem's arrays on the GPU. Scalars stay where they are.
class OnGpu {
 public:
  OnGpu(const Problem& problem, Operands host) : host_(host), operands_(host.begin(), host.end()) {
    for (std::size_t index = 0; index < host.size(); ++index)
      if (problem.arguments[index].role != Role::scalar)
        operands_[index] = buffers_.emplace_back(kiln::Device::cuda(), host[index]).span();
  }

  [[nodiscard]] Operands operands() const { return operands_; }
  void send() const { copy(host_, operands_); }
  void fetch() const { copy(operands_, host_); }

 private:
  static void copy(Operands from, Operands to) {
    for (std::size_t index = 0; index < from.size(); ++index) kiln::copy(from[index], to[index]);
  }

  Operands host_;
  std::vector<std::span<std::byte>> operands_;
  std::vector<kiln::Buffer<std::byte>> buffers_;
};

Setting on_gpu(std::string name, const std::shared_ptr<OnGpu>& memory, Launch launch,
               std::function<void()> wait) {
  return {std::move(name), std::move(launch), [=] { memory->fetch(); }, [=] { memory->send(); },
          std::move(wait)};
}

void wait_for_nvcc() {
  static auto* const finish = reinterpret_cast<const char* (*)()>(Module("nvcc").at("finish"));
  if (const char* error = finish()) throw std::runtime_error(error);
}

Contestant kiln_with(const std::string& name, const char* tuning) {
  return {name, [=](const Problem& problem, Operands operands) {
            // The environment may ask for more tuning than the default, but "off" must stay off.
            setenv("KILN_CUDA_TUNING", tuning, /*overwrite=*/std::string_view(tuning) == "off" ? 1 : 0);
            const auto memory = std::make_shared<OnGpu>(problem, operands);
            const auto stream = std::make_shared<kiln::Stream>(kiln::Device::cuda());
            return std::vector{on_gpu(tuning, memory, problem.bind_kernel(memory->operands(), stream.get()),
                                      [=] { stream->wait(); })};
          }};
}

Contestant compiled(const std::string& name, const std::string& module) {
  return {name, [=](const Problem& problem, Operands operands) {
            void* function = Module(module).find(problem.function);
            if (function == nullptr) throw Unavailable("");
            const auto memory = std::make_shared<OnGpu>(problem, operands);
            return std::vector{on_gpu(problem.function, memory,
                                      problem.bind_function(function, memory->operands()), wait_for_nvcc)};
          }};
}

/// A copy that moves as many bytes as the workload has to.
std::vector<Setting> copying(const Problem& problem, Operands operands) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < operands.size(); ++index)
    bytes += operands[index].size() * (problem.arguments[index].role == Role::updated ? 2 : 1);
  constexpr std::size_t line = 256;
  const std::size_t half = (bytes / 2 + line - 1) / line * line;
  const auto memory = std::make_shared<kiln::Buffer<std::byte>>(kiln::Device::cuda(), 2 * half);
  auto* copy =
      reinterpret_cast<void (*)(const std::byte*, std::byte*, std::size_t)>(Module("nvcc").at("copy_bytes"));
  return {{.name = "copy bandwidth",
           .launch = [=] { copy(memory->span().data(), memory->span().data() + half, half); },
           .wait = wait_for_nvcc}};
}

bool compare(const Options& options, Size size, const std::string& title) {
  Comparison table(title);
  bool is_right = true, has_played = false;
  for (const Workload& workload : workloads()) {
    if (!options.workloads.passes(workload.name)) continue;
    const Problem problem = workload.make(size);
    std::vector field = {kiln_with(std::string(kiln_name), "on"), kiln_with("(kiln, tuning off)", "off"),
                         compiled("nvcc", "nvcc"), compiled("(cuBLAS or CUB)", "cuda-libraries")};
    if (problem.is_memory_bound) field.push_back({std::string(limit_name), copying, /*is_limit=*/true});
    std::erase_if(field, [&](const Contestant& entry) { return !options.contestants.passes(entry.name); });
    has_played |= !field.empty();
    const std::vector<Result> results = play(problem, field, options.duration);
    table.add_row(workload.name, results);
    for (const Result& result : results) {
      is_right &= result.status != Status::failed;
      if (result.status != Status::timed && !result.detail.empty())
        std::cerr << result.contestant << " on " << workload.name << ": " << result.detail << '\n';
    }
  }
  if (!has_played) throw std::invalid_argument("the filters leave nothing to run; see --help");
  table.print_summary();
  if (size == Size::large && !options.chart.empty()) table.draw(options.chart);
  return is_right;
}

}  // namespace
}  // namespace bench

int main(int count, char** words) try {
  const auto options = bench::parse_options(count, words);
  if (!options) return EXIT_SUCCESS;
  bool is_right =
      !options->sizes.passes("large") || bench::compare(*options, bench::Size::large, "Large sizes");
  is_right &= !options->sizes.passes("small") || bench::compare(*options, bench::Size::small, "Small sizes");
  // Last, since the contestants are forks, and the driver does not survive one.
  std::cout << '\n' << kiln::Device::cuda().name() << '\n';
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
