#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

#include <array>
#include <charconv>

namespace kiln::gen {
namespace {

template <class Real>
std::string shortest_decimal(Real value) {
  std::array<char, 32> digits{};
  const std::string text(digits.data(),
                         std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "");
}

}  // namespace

std::string quoted(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(text);
  std::string literal = "\"";
  for (const char c : escaped) {
    if (c == '?' && literal.back() == '?') literal += '\\';  // No trigraphs.
    literal += c;
  }
  return literal + '"';
}

std::string as_identifier(llvm::StringRef text) {
  std::string identifier;
  for (const char c : text) {
    if (llvm::isAlnum(c)) {
      identifier += c;
    } else if (!identifier.ends_with('_')) {
      identifier += '_';
    }
  }
  return identifier;
}

std::string literal_for(float value) { return shortest_decimal(value) + "f"; }
std::string literal_for(double value) { return shortest_decimal(value); }

std::string hash_of(llvm::StringRef text) { return llvm::formatv("{0:x-16}", llvm::xxh3_64bits(text)); }

}  // namespace kiln::gen
