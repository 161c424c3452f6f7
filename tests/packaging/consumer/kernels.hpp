#pragma once

#include <kiln/kernel.hpp>

#include <constant.hpp>

#ifdef ALSO_INCLUDE
#include ALSO_INCLUDE
#endif
#ifndef CELL
#define CELL int
#endif

#ifndef SECRET
#define SECRET int
#endif

class Label {
  [[maybe_unused]] SECRET code_ = 0;
};

struct Cell {
  CELL value;
  Label label;
};

template <class T>
KILN_KERNEL void add(std::span<T> cells, int amount) {
  cells[kiln::thread_id<std::size_t>().x].value += amount;
}

KILN_KERNEL void start(std::span<Cell> cells) { cells[kiln::thread_id<std::size_t>().x].value = base; }
