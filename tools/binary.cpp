#include "binary.hpp"

#include "fail.hpp"
#include "kernel_notes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>

namespace kiln::tool {
namespace {

using detail::fail;

/// Not in the headers of a C library before 2.36.
constexpr Elf64_Sxword packed_relocations = 36, packed_relocations_size = 35;

class ElfFile {
 public:
  explicit ElfFile(const std::string& path) : path_(path) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error) fail("cannot read '", path, "': ", error.message());
    file_.open(path, std::ios::binary);
    if (!file_) fail("cannot read '", path, "': ", std::strerror(errno));
    if (size_ >= sizeof header) read(0, sizeof header, &header);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN))
      fail("'", path, "' is no program or shared library; for a script, an object file or a static library, ",
           "name the program that it leads to");
    if (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)
      fail("'", path, "' is for neither x86-64 nor AArch64");
    segments.resize(header.e_phnum);
    read(header.e_phoff, segments.size() * sizeof(Elf64_Phdr), segments.data());
  }

  void read(std::uint64_t offset, std::uint64_t bytes, void* to) {
    require(offset <= size_ && bytes <= size_ - offset);
    file_.seekg(static_cast<std::streamoff>(offset))
        .read(static_cast<char*>(to), static_cast<std::streamsize>(bytes));
    require(file_.good());
  }

  void require(bool is_sound) const {
    if (!is_sound) fail("'", path_, "' is damaged or cut short");
  }

  Elf64_Ehdr header{};
  std::vector<Elf64_Phdr> segments;

 private:
  const std::string& path_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
};

/// Does the part of the dynamic loader's work that constant data needs.
class Loader {
 public:
  explicit Loader(ElfFile& file) : file_(file) {
    map_segments();
    for (const Elf64_Phdr& segment : file.segments) {
      if (segment.p_type == PT_NOTE) at<char>(segment.p_vaddr, segment.p_memsz);
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const Elf64_Dyn& entry : at<Elf64_Dyn>(segment.p_vaddr, segment.p_filesz))
        dynamic_.emplace(entry.d_tag, entry.d_un.d_val);
    }
    relocate();
  }

  [[nodiscard]] std::vector<std::string_view> needed_libraries() const {
    const std::span strings = at<char>(value_of(DT_STRTAB), value_of(DT_STRSZ));
    std::vector<std::string_view> names;
    for (const auto& [tag, offset] : dynamic_) {
      if (tag != DT_NEEDED || offset >= strings.size()) continue;
      names.emplace_back(&strings[offset], strnlen(&strings[offset], strings.size() - offset));
    }
    return names;
  }

  /// Throws unless the elements lie within the binary.
  template <class T>
  void check(const T* elements, std::size_t count) const {
    const auto start = reinterpret_cast<std::uintptr_t>(elements) - base;
    file_.require(count == 0 || (start >= low_ && start <= high_ && count <= (high_ - start) / sizeof(T)));
  }

  std::shared_ptr<std::byte> memory;
  std::uintptr_t base = 0;

 private:
  void map_segments() {
    for (const Elf64_Phdr& segment : file_.segments) {
      if (segment.p_type != PT_LOAD) continue;
      low_ = std::min(low_, segment.p_vaddr / getpagesize() * getpagesize());
      high_ = std::max(high_, segment.p_vaddr + segment.p_memsz);
    }
    file_.require(low_ < high_);
    // A program that is not position-independent holds plain addresses, and has no list of them.
    const bool is_fixed = file_.header.e_type == ET_EXEC;
    const std::size_t size = high_ - low_;
    void* start =
        mmap(is_fixed ? reinterpret_cast<void*>(low_) : nullptr, size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_fixed ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (start == MAP_FAILED) fail("cannot lay out ", size, " bytes of the program: ", std::strerror(errno));
    memory.reset(static_cast<std::byte*>(start), [size](std::byte* bytes) { munmap(bytes, size); });
    base = reinterpret_cast<std::uintptr_t>(start) - low_;
    for (const Elf64_Phdr& segment : file_.segments) {
      if (segment.p_type == PT_LOAD)
        file_.read(segment.p_offset, segment.p_filesz, at<char>(segment.p_vaddr, segment.p_filesz).data());
    }
  }

  /// The tables refer to hidden symbols alone, so relative relocations are all that they have.
  void relocate() const {
    const unsigned relative = file_.header.e_machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
    for (const Elf64_Rela& entry : at<Elf64_Rela>(value_of(DT_RELA), value_of(DT_RELASZ))) {
      const std::uint64_t value = base + entry.r_addend;
      if (ELF64_R_TYPE(entry.r_info) == relative)
        std::memcpy(at<char>(entry.r_offset, sizeof value).data(), &value, sizeof value);
    }
    // An even word is the address of a pointer. An odd one is a bitmap of the 63 words that come next.
    constexpr std::uint64_t word = sizeof(std::uint64_t);
    std::uint64_t next = 0;
    for (const auto entry :
         at<std::uint64_t>(value_of(packed_relocations), value_of(packed_relocations_size))) {
      const bool is_bitmap = entry % 2 != 0;
      if (!is_bitmap) next = entry;
      for (int bit = 1; bit <= (is_bitmap ? 63 : 1); ++bit, next += word)
        if (!is_bitmap || (entry >> bit) % 2 != 0) at<std::uint64_t>(next, word).front() += base;
    }
  }

  template <class T>
  std::span<T> at(Elf64_Addr address, std::size_t bytes) const {
    const std::span elements(reinterpret_cast<T*>(base + address), bytes / sizeof(T));
    check(elements.data(), elements.size());
    return elements;
  }

  [[nodiscard]] std::uint64_t value_of(Elf64_Sxword tag) const {
    const auto found = dynamic_.find(tag);
    return found == dynamic_.end() ? 0 : found->second;
  }

  ElfFile& file_;
  Elf64_Addr low_ = UINT64_MAX, high_ = 0;
  std::multimap<Elf64_Sxword, std::uint64_t> dynamic_;
};

}  // namespace

Binary::Binary(const std::string& path) {
  ElfFile file(path);
  const Loader loader(file);
  memory_ = loader.memory;
  for (const std::string_view library : loader.needed_libraries()) {
    if (library.starts_with("libkiln.so") && library != KILN_SONAME)
      fail("'", path, "' needs ", library,
           ", but this command belongs to " KILN_SONAME "; use its own Kiln's");
  }
  for (const detail::Table* table : detail::tables_in(loader.base, file.segments)) {
    loader.check(table, 1);
    loader.check(table->entries, table->size);
    for (const KernelRegistrationInfo& kernel : std::span(table->entries, table->size)) {
      loader.check(kernel.code, 1);
      for (const std::string_view text :
           {kernel.name, kernel.full_name, kernel.cuda_source, kernel.cuda_entry_point})
        loader.check(text.data(), text.size());
      const std::span variants = kernel.code->cuda_variants;
      loader.check(variants.data(), variants.size());
      for (const detail::CudaVariant& variant : variants) {
        for (const std::string_view text : {variant.name, variant.source})
          loader.check(text.data(), text.size());
      }
      kernels_.push_back(&kernel);
    }
  }
}

}  // namespace kiln::tool
