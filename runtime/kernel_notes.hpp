// Each target leaves an ELF note that points to its table of kernels.
#pragma once

#include <kiln/registry.hpp>

#include <link.h>

#include <cstring>
#include <span>
#include <vector>

namespace kiln::detail {

/// The tables of a program or library whose segments lie in memory, `base` bytes past their addresses.
inline std::vector<const Table*> tables_in(ElfW(Addr) base, std::span<const ElfW(Phdr)> segments) {
  constexpr std::string_view note_name{"Kiln", sizeof "Kiln"};
  std::vector<const Table*> tables;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
    const auto padded = [&](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
    const auto* note = reinterpret_cast<const char*>(base + segment.p_vaddr);
    for (const char* end = note + segment.p_memsz; note + sizeof(ElfW(Nhdr)) <= end;) {
      const auto& header = *reinterpret_cast<const ElfW(Nhdr)*>(note);
      const char* description = note + padded(sizeof header + header.n_namesz);
      if (std::string_view(note + sizeof header, header.n_namesz) == note_name) {
        std::int32_t distance = 0;
        std::memcpy(&distance, description, sizeof distance);
        tables.push_back(reinterpret_cast<const Table*>(description + distance));
      }
      note = description + padded(header.n_descsz);
    }
  }
  return tables;
}

}  // namespace kiln::detail
