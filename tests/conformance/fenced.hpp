#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <span>

/// Elements that touch an inaccessible page at one end.
template <class T>
class Fenced {
 public:
  Fenced(int count, bool fence_is_after) : bytes_((count * sizeof(T) / page_ + 3) * page_) {
    mprotect(base_, page_, PROT_NONE);
    mprotect(base_ + bytes_ - page_, page_, PROT_NONE);
    span = {fence_is_after ? reinterpret_cast<T*>(base_ + bytes_ - page_) - count
                           : reinterpret_cast<T*>(base_ + page_),
            static_cast<std::size_t>(count)};
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(base_, bytes_); }

  std::span<T> span;

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t bytes_;
  char* base_ =
      static_cast<char*>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};
