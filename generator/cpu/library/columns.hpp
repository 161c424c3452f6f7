#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

/// Copies columns from a stage to their buffer. The lines that they fill bypass the cache.
extern "C" void kiln_stream_columns(const std::byte* stage, std::int64_t pitch, std::int64_t count,
                                    std::byte* const* last_tops, std::int64_t last_top, std::int64_t bytes) {
  using Line = float __attribute__((vector_size(64)));
  constexpr std::int64_t line = sizeof(Line);
  for (std::int64_t column = 0; column < count; ++column, stage += pitch) {
    std::byte* to = last_tops[column] - last_top;
    std::int64_t done = std::min(-reinterpret_cast<std::intptr_t>(to) & (line - 1), bytes);
    std::memcpy(to, stage, done);
    for (Line whole; done + line <= bytes; done += line) {
      std::memcpy(&whole, stage + done, line);
      __builtin_nontemporal_store(whole, reinterpret_cast<Line*>(to + done));
    }
    std::memcpy(to + done, stage + done, bytes - done);
  }
}
