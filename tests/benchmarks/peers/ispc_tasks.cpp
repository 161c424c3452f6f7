// The task system that ISPC's `launch` calls, on OpenMP's thread pool.
#include <omp.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>

using Task = void(void* arguments, int thread, int threads, int task, int tasks, int x, int y, int z,
                  int width, int height, int depth);

extern "C" {

int thread_count() { return omp_get_max_threads(); }

// Each function launches once, so its handle is just the block of that launch's arguments.
void* ISPCAlloc(void** handle, std::int64_t size, std::int32_t alignment) {
  return *handle = std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

void ISPCSync(void* handle) { std::free(handle); }

// A thread's first task is always the same, so that it finds its data in its own cache; the rest go to
// whichever thread is free.
void ISPCLaunch(void** /*handle*/, Task* task, void* arguments, int count, int /*height*/, int /*depth*/) {
  int taken = 0;
#pragma omp parallel
  {
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int index = thread; index < count;) {
      task(arguments, thread, threads, index, count, index, 0, 0, count, 1, 1);
      if (count <= threads) break;
      index = threads + std::atomic_ref(taken).fetch_add(1, std::memory_order_relaxed);
    }
  }
}

}  // extern "C"
