#pragma once

#include <kiln/kernel.hpp>

#include <constant.hpp>

#ifdef ALSO_INCLUDE
#include ALSO_INCLUDE
#endif
#ifndef CELL
#define CELL int
#endif

struct Cell {
  CELL value;
};

template <class T>
KILN_KERNEL void add(std::span<T> cells, int amount) {
  cells[kiln::thread_id<std::size_t>().x].value += amount;
}

KILN_KERNEL void start(std::span<Cell> cells) { cells[kiln::thread_id<std::size_t>().x].value = base; }
