#include "loops.hpp"

#include "sanitizers.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <thread>
#include <vector>

void loop_with_threads(int count, const LoopBody& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(std::cref(body), index);
}

void loop_with_tbb(int count, const LoopBody& body) {
  kiln::detail::ForkAndJoin loop;
  tbb::parallel_for(0, count, [&](int index) { loop.run([&] { body(index); }); });
}

void loop_with_openmp(int count, const LoopBody& body) {
  kiln::detail::ForkAndJoin loop;
#pragma omp parallel for num_threads(4) schedule(dynamic)
  for (int index = 0; index < count; ++index) loop.run([&] { body(index); });
}
