#pragma once

#include <kiln/kernel.hpp>

#include <array>
#include <constant.hpp>

#ifdef ALSO_INCLUDE
#include ALSO_INCLUDE
#endif
#ifndef BITS
#define BITS 3
#endif
#ifndef ALTERNATIVE
#define ALTERNATIVE int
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

struct Details {
  int small : BITS;
  bool flag : 1;
  union {
    unsigned first;
    std::array<ALTERNATIVE, 1> _second;
  };
};

struct Cell {
  CELL value;
  Details details;
  Label label;
};

template <class T>
KILN_KERNEL void add(std::span<T> cells, int amount) {
  cells[kiln::thread_id<std::size_t>().x].value += amount;
}

KILN_KERNEL void start(std::span<Cell> cells) { cells[kiln::thread_id<std::size_t>().x].value = base; }
