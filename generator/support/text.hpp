#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kiln::gen {

/// A C string literal that stands for exactly these bytes.
std::string quoted(llvm::StringRef text);

/// `text` with each run of characters that an ASCII identifier cannot hold made one underscore.
std::string as_identifier(llvm::StringRef text);

/// The shortest C literal that stands for exactly this finite number.
std::string literal_for(float value);
std::string literal_for(double value);

/// Sixteen hexadecimal digits.
std::string hash_of(llvm::StringRef text);

}  // namespace kiln::gen
