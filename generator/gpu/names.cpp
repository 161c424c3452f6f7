#include "gpu/names.hpp"

#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>

namespace kiln::gen::gpu {
namespace {

bool is_keyword(llvm::StringRef name) {
  static const llvm::StringMap<llvm::StringRef> languages_by_keyword = {
#define KEYWORD(word, languages) {#word, #languages},
#define ALIAS(word, keyword, languages) {word, #languages},
#define CXX_KEYWORD_OPERATOR(word, token) {#word, "KEYCXX"},
#include <clang/Basic/TokenKinds.def>
  };
  static const llvm::StringSet<> metal_words = {"as_type",
                                                "constant",
                                                "device",
                                                "fragment",
                                                "half",
                                                "kernel",
                                                "object_data",
                                                "ray_data",
                                                "thread",
                                                "threadgroup",
                                                "threadgroup_imageblock",
                                                "uint3",
                                                "vertex"};
  static const llvm::StringSet<> macros = {"errno", "linux", "unix"};
  // `in` and `out` are keywords of HLSL alone.
  const llvm::StringRef languages = languages_by_keyword.lookup(name);
  return (!languages.empty() && languages != "KEYHLSL") || metal_words.contains(name) ||
         macros.contains(name);
}

/// Other macros, and CUDA's built-in variables, have a capital, and more than two characters.
bool may_be_taken(llvm::StringRef name) {
  return is_keyword(name) || name.starts_with("kiln") ||
         (name.size() > 2 && llvm::any_of(name, [](char c) { return llvm::isUpper(c); }));
}

std::string stem_of(llvm::StringRef wanted, llvm::StringRef fallback) {
  const std::string identifier = as_identifier(wanted);
  const llvm::StringRef stem = llvm::StringRef(identifier).trim('_');
  return (stem.empty() || llvm::isDigit(stem.front()) ? fallback + stem : llvm::Twine(stem)).str();
}

}  // namespace

std::string Names::local(llvm::StringRef wanted, llvm::StringRef fallback) {
  return unique(stem_of(wanted, fallback), "");
}

std::string Names::global(llvm::StringRef wanted, llvm::StringRef fallback) {
  return unique(stem_of(wanted, fallback), "_");
}

std::string Names::built_in(const std::string& name) const {
  return taken_.contains(name) ? "::" + name : name;
}

std::string Names::unique(const std::string& stem, llvm::StringRef suffix) {
  for (std::string name = stem;;) {
    name += may_be_taken(name) ? "_" : suffix;
    if (taken_.insert(name).second) return name;
    name = stem + (llvm::isDigit(stem.back()) ? "_" : "") + std::to_string(++last_number_[stem] + 1);
  }
}

}  // namespace kiln::gen::gpu
