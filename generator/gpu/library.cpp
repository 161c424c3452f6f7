#include "gpu/library.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace kiln::gen::gpu {
namespace {

enum class Language : std::uint8_t { both, cuda_only, metal_only };

/// In `text`, `$function`, `$int64`, `$device` and `$group` stand for the dialect's words. A text with
/// `$space` is repeated for each address space, or with `$writable` or `$common` for some of them.
struct Definition {
  llvm::StringRef name;
  Language language;
  llvm::StringRef text;
};

/// Each comes after those that it uses.
constexpr auto definitions = std::to_array<Definition>({
#include "gpu/library/bits.inc"
#include "gpu/library/floats.inc"
#include "gpu/library/groups.inc"
#include "gpu/library/tuned.inc"
});

std::string replaced(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  llvm::SmallVector<llvm::StringRef> parts;
  text.split(parts, from);
  return llvm::join(parts, to);
}

std::string in_dialect(llvm::StringRef text, const Dialect& dialect) {
  const auto word_for = [&](Space space) { return dialect.qualifiers(space, false); };
  std::string result;
  const auto repeat = [&](llvm::StringRef marker, std::initializer_list<Space> spaces) {
    for (const Space space : spaces)
      if (text.contains(marker) && (dialect.is_metal || result.empty()))
        result += replaced(text, marker, word_for(space));
  };
  repeat("$space ", {Space::device, Space::group, Space::thread, Space::constant});
  repeat("$writable ", {Space::device, Space::group, Space::thread});
  repeat("$common ", {Space::device, Space::group});
  if (result.empty()) result = text;
  result = replaced(replaced(result, "$function ", dialect.function), "$int64", dialect.int64);
  return replaced(replaced(result, "$device ", word_for(Space::device)), "$group ", word_for(Space::group));
}

void add_names_used(llvm::StringRef text, llvm::StringSet<>& names) {
  llvm::SmallVector<llvm::StringRef> parts;
  text.split(parts, "kiln::");
  for (const llvm::StringRef part : llvm::drop_begin(parts))
    names.insert(part.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; }));
}

}  // namespace

std::string library_for(llvm::StringRef source, const Dialect& dialect) {
  llvm::StringSet<> needed;
  add_names_used(source, needed);
  std::string library;
  for (const Definition& definition : llvm::reverse(definitions)) {
    if (!needed.contains(definition.name) ||
        definition.language == (dialect.is_metal ? Language::cuda_only : Language::metal_only))
      continue;
    add_names_used(definition.text, needed);
    library.insert(0, in_dialect(definition.text, dialect));
  }
  return library.empty() ? "" : "namespace kiln {\n" + library + "\n}  // namespace kiln\n\n";
}

}  // namespace kiln::gen::gpu
