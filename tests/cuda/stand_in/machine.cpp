#include "machine.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <mutex>

namespace stand_in {
namespace {

constinit std::mutex mutex;
std::atomic<pid_t> started_in = 0;
std::atomic<bool> has_shut_down = false;

void check_needs(std::string_view function, Needs needs) {
  if (const auto injected = machine().injected.find(function.substr(0, function.find('_')));
      injected != machine().injected.end())
    throw Refusal{machine().injected.extract(injected).mapped()};
  if (needs == Needs::nothing) return;
  if (has_shut_down) throw Refusal{CUDA_ERROR_DEINITIALIZED};
  if (started_in == 0) throw Refusal{CUDA_ERROR_NOT_INITIALIZED};
  if (needs == Needs::init) return;
  require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  if (current().fault != CUDA_SUCCESS) throw Refusal{current().fault};
}

}  // namespace

Machine& machine() {
  static auto& state = *new Machine;
  return state;
}

Settings& settings() {
  static auto& state = *new Settings;
  return state;
}

std::vector<CUcontext>& context_stack() {
  // Never destroyed: static objects call the driver after this thread's own objects are gone.
  static auto& stacks = *new std::map<std::thread::id, std::vector<CUcontext>>;
  return stacks[std::this_thread::get_id()];
}

void require(bool condition, CUresult error, std::string_view otherwise) {
  if (condition) return;
  std::cerr << "stand-in driver: " << otherwise << '\n';
  throw Refusal{error};
}

CUresult serve(std::string_view function, Needs needs, const std::function<void()>& body) try {
  if (started_in != 0 && started_in != getpid()) {
    std::cerr << "stand-in driver: " << function << " after fork is undefined\n";
    std::abort();
  }
  const std::scoped_lock lock(mutex);
  check_needs(function, needs);
  body();
  return CUDA_SUCCESS;
} catch (const Refusal& refusal) {
  return refusal.error;
}

Resources resources() {
  const std::scoped_lock lock(mutex);
  return machine().resources;
}

Totals totals() {
  const std::scoped_lock lock(mutex);
  return machine().totals;
}

void fail_next(const std::string& function, CUresult error) {
  const std::scoped_lock lock(mutex);
  machine().injected[function] = error;
}

void fault_next_kernel() {
  const std::scoped_lock lock(mutex);
  machine().faults_next_kernel = true;
}

}  // namespace stand_in

using namespace stand_in;

CUresult cuInit(unsigned /*flags*/) {
  return serve(__func__, Needs::nothing, [] {
    if (started_in != 0) return;
    if (settings().architectures.empty()) throw Refusal{CUDA_ERROR_NO_DEVICE};
    for (const int architecture : settings().architectures) {
      CUctx_st& gpu = machine().gpus.emplace_back();
      gpu.ordinal = static_cast<int>(machine().gpus.size()) - 1;
      gpu.architecture = architecture;
    }
    started_in = getpid();
    std::atexit([] { has_shut_down = true; });
  });
}

CUresult cuDriverGetVersion(int* version) {
  return serve(__func__, Needs::nothing, [&] { *version = settings().driver_version; });
}
