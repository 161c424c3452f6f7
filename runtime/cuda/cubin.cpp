#include "cuda/cubin.hpp"

#include "fail.hpp"

#include <elf.h>

#include <cstring>

namespace kiln::cuda {
namespace {

using Bytes = std::span<const std::byte>;

Bytes part(Bytes bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    detail::fail("the cubin is truncated or damaged");
  return bytes.subspan(offset, size);
}

template <class T>
T element(Bytes table, std::size_t index) {
  T value;
  std::memcpy(&value, part(table, index * sizeof value, sizeof value).data(), sizeof value);
  return value;
}

/// Shared and local memory have a size but no content, and in a relocatable cubin not the usual type.
bool has_content(const Elf64_Shdr& section) {
  return section.sh_type != SHT_NOBITS &&
         (section.sh_type < SHT_LOPROC || (section.sh_flags & SHF_WRITE) == 0);
}

}  // namespace

bool is_cubin(Bytes image) {
  return image.size() >= SELFMAG && std::memcmp(image.data(), ELFMAG, SELFMAG) == 0;
}

std::map<std::string, std::size_t> section_sizes(Bytes cubin) {
  const auto header = element<Elf64_Ehdr>(cubin, 0);
  if (header.e_machine != EM_CUDA) detail::fail("the image is an ELF file, but no cubin");
  part(cubin, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  const Bytes table = part(cubin, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto content = [&](const Elf64_Shdr& section) {
    return part(cubin, section.sh_offset, section.sh_size);
  };
  const Bytes names = content(element<Elf64_Shdr>(table, header.e_shstrndx));

  std::map<std::string, std::size_t> sizes;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = element<Elf64_Shdr>(table, index);
    if (has_content(section)) content(section);
    const auto* name = reinterpret_cast<const char*>(part(names, section.sh_name, 1).data());
    sizes[{name, strnlen(name, names.size() - section.sh_name)}] = section.sh_size;
  }
  return sizes;
}

}  // namespace kiln::cuda
