#include "cuda/residence.hpp"

#include "cuda/api.hpp"
#include "fail.hpp"

#include <pthread.h>

#include <array>
#include <map>
#include <mutex>

namespace kiln::cuda {
namespace {

struct KnownBuffer {
  CUdeviceptr begin;
  int ordinal;
};

constinit std::mutex buffers_mutex;

[[gnu::constructor]] void hold_buffers_across_fork() {
  const auto unlock = [] { buffers_mutex.unlock(); };
  pthread_atfork([] { buffers_mutex.lock(); }, unlock, unlock);
}

std::map<CUdeviceptr, KnownBuffer>& buffers_by_end() {
  static auto& buffers = *new std::map<CUdeviceptr, KnownBuffer>;
  return buffers;
}

CUdeviceptr end_of(std::span<const std::byte> memory) {
  return device_address(memory.data()) + memory.size();
}

std::optional<Residence> among_buffers(CUdeviceptr address) {
  const std::scoped_lock lock(buffers_mutex);
  const auto found = buffers_by_end().upper_bound(address);
  if (found == buffers_by_end().end() || address < found->second.begin) return std::nullopt;
  return Residence{found->second.ordinal, false};
}

std::optional<Residence> ask_driver(CUdeviceptr address) {
  const Api* driver = api_if_loaded();
  if (driver == nullptr) return std::nullopt;
  unsigned type = 0, is_managed = 0;
  int ordinal = 0;
  std::array attributes = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                           CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> values = {&type, &is_managed, &ordinal};
  // A driver that was never started, or that has failed, must not keep the host from its own memory.
  const CUresult result =
      driver->get_pointer_attributes.attempt(attributes.size(), attributes.data(), values.data(), address);
  if (result != CUDA_SUCCESS || (type != CU_MEMORYTYPE_DEVICE && is_managed == 0)) return std::nullopt;
  return Residence{ordinal, is_managed != 0};
}

}  // namespace

std::optional<Residence> residence_of(const void* address) {
  const auto known = among_buffers(device_address(address));
  return known ? known : ask_driver(device_address(address));
}

void note_buffer(std::span<const std::byte> memory, int ordinal) {
  const std::scoped_lock lock(buffers_mutex);
  buffers_by_end()[end_of(memory)] = {device_address(memory.data()), ordinal};
}

void forget_buffer(std::span<const std::byte> memory) {
  const std::scoped_lock lock(buffers_mutex);
  buffers_by_end().erase(end_of(memory));
}

std::span<std::byte> memory_of(const detail::Call& call, const detail::Slot& slot) {
  if (is_reduction(slot.kind)) return {call.read<std::byte*>(slot), slot.element_size};
  if (slot.kind != detail::SlotKind::buffer) return {};
  const auto [data, size] = call.read<detail::RawSpan>(slot);
  return {static_cast<std::byte*>(data), size * slot.element_size};
}

bool is_in_place(const detail::Call& call, const detail::Slot& slot, std::string_view runner,
                 std::optional<int> own_ordinal) {
  const std::span memory = memory_of(call, slot);
  const auto residence = memory.empty() ? std::nullopt : residence_of(memory.data());
  if (residence && !residence->is_managed && residence->ordinal != own_ordinal) {
    const bool lacks_cuda = !includes(call.info().supported_backends, Backend::cuda);
    detail::fail("cannot launch '", call.info().full_name, "' on ", runner, ": '", slot.name,
                 "' is in the memory of cuda:", residence->ordinal,
                 lacks_cuda ? ", and the kernel has no CUDA back end" : "", "; move it with kiln::copy");
  }
  return residence.has_value();
}

}  // namespace kiln::cuda
