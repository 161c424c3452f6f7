#include "registry/manifest.hpp"

#include "support/diagnostic.hpp"
#include "support/files.hpp"

#include <llvm/Support/YAMLTraits.h>

LLVM_YAML_IS_SEQUENCE_VECTOR(kiln::gen::ManifestEntry)

template <>
struct llvm::yaml::MappingTraits<kiln::gen::ManifestEntry> {
  static void mapping(IO& io, kiln::gen::ManifestEntry& entry) {
    io.mapRequired("identity", entry.identity);
    io.mapRequired("linker_name", entry.linker_name);
    io.mapRequired("full_name", entry.full_name);
    io.mapRequired("symbol", entry.symbol);
    io.mapRequired("file", entry.location.file);
    io.mapRequired("line", entry.location.line);
    io.mapRequired("column", entry.location.column);
    io.mapRequired("definitions", entry.definitions);
    io.mapRequired("initialiser", entry.initialiser);
  }
};

namespace kiln::gen {

std::string write_manifest(llvm::ArrayRef<ManifestEntry> entries) {
  std::string text;
  llvm::raw_string_ostream out(text);
  std::vector<ManifestEntry> copy = entries;
  llvm::yaml::Output output(out);
  output << copy;
  return text;
}

std::vector<ManifestEntry> read_manifest(llvm::StringRef path) {
  const std::string text = read_file(path);
  std::vector<ManifestEntry> entries;
  llvm::yaml::Input input(llvm::MemoryBufferRef(text, path));
  input >> entries;
  if (input.error()) throw UserError({}, path + " is damaged; delete it and build again");
  return entries;
}

}  // namespace kiln::gen
