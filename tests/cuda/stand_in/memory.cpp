// A device address is a range that the host faults on. The bytes lie in a second range behind it.
#include "machine.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

struct CUmemPoolHandle_st {
  int ordinal;
};

namespace stand_in {
namespace {

constexpr int garbage = 0xCD;

enum class Kind : unsigned char { device, managed };

struct Allocation {
  CUcontext owner;
  Kind kind;
  std::size_t bytes;
  std::span<std::byte> mapping;
  std::byte* backing;
  bool is_ready = false;  ///< One from a pool is not, until its stream gets there.
};

std::map<CUdeviceptr, Allocation>& allocations() {
  static auto& all = *new std::map<CUdeviceptr, Allocation>;
  return all;
}

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

const std::pair<const CUdeviceptr, Allocation>* holding(CUdeviceptr address) {
  auto next = allocations().upper_bound(address);
  if (next == allocations().begin()) return nullptr;
  --next;
  return address < next->first + next->second.bytes ? &*next : nullptr;
}

Allocation& allocate(CUdeviceptr* address, std::size_t bytes, Kind kind) {
  require(bytes != 0, CUDA_ERROR_INVALID_VALUE, "an allocation of no bytes");
  if (bytes > settings().memory_bytes - current().bytes_in_use) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  constexpr std::size_t page = std::size_t{64} << 10;
  const std::size_t half = (bytes + page - 1) / page * page;
  void* mapped = mmap(nullptr, 2 * half + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  const std::span mapping(static_cast<std::byte*>(mapped), 2 * half + page);
  std::byte* backing = &mapping[half];
  mprotect(backing, half, PROT_READ | PROT_WRITE);
  std::memset(backing, garbage, bytes);
  *address = address_of(kind == Kind::managed ? backing : mapping.data());
  current().bytes_in_use += bytes;
  ++machine().resources.allocations;
  return allocations()[*address] = {&current(), kind, bytes, mapping, backing};
}

void note_free(CUdeviceptr address) {
  require(allocations().contains(address), CUDA_ERROR_INVALID_VALUE, "a free of what is not allocated");
  --machine().resources.allocations;
}

void unmap(CUdeviceptr address) {
  const auto node = allocations().extract(address);
  require(!node.empty(), CUDA_ERROR_ILLEGAL_ADDRESS, "a double free");
  node.mapped().owner->bytes_in_use -= node.mapped().bytes;
  munmap(node.mapped().mapping.data(), node.mapped().mapping.size());
}

template <class T>
CUresult set_elements(const char* function, CUdeviceptr address, T value, std::size_t count,
                      CUstream stream) {
  return serve(function, Needs::context, [&] {
    require(address % sizeof value == 0, CUDA_ERROR_INVALID_VALUE, "a misaligned memset");
    enqueue(stream, [=, &gpu = current()] {
      std::fill_n(reinterpret_cast<T*>(backing_of(gpu, address, count * sizeof value)), count, value);
    });
  });
}

}  // namespace

std::byte* backing_of(const CUctx_st& gpu, CUdeviceptr address, std::size_t bytes) {
  const auto* found = holding(address);
  require(found != nullptr, CUDA_ERROR_ILLEGAL_ADDRESS, "an address is not in device memory");
  const auto& [start, allocation] = *found;
  require(allocation.is_ready, CUDA_ERROR_ILLEGAL_ADDRESS, "memory is used before its stream allocated it");
  require(allocation.owner == &gpu || allocation.kind == Kind::managed, CUDA_ERROR_ILLEGAL_ADDRESS,
          "an address is in another GPU's memory");
  require(bytes <= start + allocation.bytes - address, CUDA_ERROR_ILLEGAL_ADDRESS,
          "a range leaves its allocation");
  return allocation.backing + (address - start);
}

}  // namespace stand_in

using namespace stand_in;

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return serve(__func__, Needs::context, [&] { allocate(address, bytes, Kind::device).is_ready = true; });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return serve(__func__, Needs::context, [&] { allocate(address, bytes, Kind::managed).is_ready = true; });
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return serve(__func__, Needs::context, [&] {
    *memory = ::operator new(bytes);
    machine().totals.bytes_pinned += bytes;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return serve(__func__, Needs::context, [&] {
    note_free(address);
    finish_all_work(current());
    unmap(address);
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return serve(__func__, Needs::init, [&] {
    require(settings().has_memory_pools, CUDA_ERROR_NOT_SUPPORTED, "this GPU has no memory pools");
    *pool = new CUmemPoolHandle_st{gpu_at(properties->location.id).ordinal};
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute /*attribute*/, void* /*value*/) {
  return serve(__func__, Needs::init, [] {});
}

CUresult cuMemPoolTrimTo(CUmemoryPool /*pool*/, std::size_t /*bytes*/) {
  return serve(__func__, Needs::init, [] {});
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    require(pool->ordinal == current().ordinal, CUDA_ERROR_INVALID_VALUE, "the pool is another GPU's");
    enqueue(stream, [&allocation = allocate(address, bytes, Kind::device)] { allocation.is_ready = true; });
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    note_free(address);
    enqueue(stream, [=] { unmap(address); });
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return serve(__func__, Needs::init, [&] {
    const auto* found = holding(address);
    const auto value_of = [&](CUpointer_attribute attribute) -> int {
      if (found == nullptr) return 0;
      switch (attribute) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return CU_MEMORYTYPE_DEVICE;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: return found->second.kind == Kind::managed ? 1 : 0;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return found->second.owner->ordinal;
        default: throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
      }
    };
    for (unsigned index = 0; index < count; ++index)
      *static_cast<int*>(values[index]) = value_of(attributes[index]);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    machine().totals.bytes_uploaded += bytes;
    enqueue(stream, [=, &gpu = current()] { std::memcpy(backing_of(gpu, to, bytes), from, bytes); });
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    machine().totals.bytes_downloaded += bytes;
    enqueue(stream, [=, &gpu = current()] { std::memcpy(to, backing_of(gpu, from, bytes), bytes); });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    require(std::max(to, from) - std::min(to, from) >= bytes, CUDA_ERROR_INVALID_VALUE,
            "a copy overlaps itself");
    enqueue(stream, [=, &gpu = current()] {
      std::memcpy(backing_of(gpu, to, bytes), backing_of(gpu, from, bytes), bytes);
    });
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                           std::size_t bytes, CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    enqueue(stream,
            [=] { std::memcpy(backing_of(*target, to, bytes), backing_of(*source, from, bytes), bytes); });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, std::size_t count, CUstream stream) {
  return set_elements(__func__, address, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, std::size_t count, CUstream stream) {
  return set_elements(__func__, address, value, count, stream);
}
