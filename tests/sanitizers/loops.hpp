// An application's own parallel loops.
#pragma once

#include <functional>

using LoopBody = std::function<void(int)>;

void loop_with_threads(int count, const LoopBody& body);
void loop_with_tbb(int count, const LoopBody& body);
void loop_with_openmp(int count, const LoopBody& body);
