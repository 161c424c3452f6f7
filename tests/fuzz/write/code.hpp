// Source text as a tree whose parts know what simpler text may stand in for them. A kernel stays well
// defined under any of those replacements, so shrinking needs no knowledge of C++.
#pragma once

#include "types.hpp"

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace fuzz {

class Code {
  struct Node;

 public:
  /// Replaces a part wherever it stands.
  using Cut = std::pair<const Node*, const Node*>;
  using Cuts = std::map<const Node*, const Node*>;

  Code() : Code("") {}
  Code(std::string_view text);
  Code(const char* text) : Code(std::string_view(text)) {}
  Code(const std::string& text) : Code(std::string_view(text)) {}
  Code(int number) : Code(std::to_string(number)) {}
  Code(const Scalar& type) : Code(type.name) {}
  /// Braces evaluate the parts in order, so a seed means the same with every compiler.
  Code(std::initializer_list<Code> parts);

  Code& operator+=(const Code& more) { return *this = {*this, more}; }

  /// The same text, which shrinking may replace with any of these.
  [[nodiscard]] Code or_simply(std::vector<Code> simpler) const;
  [[nodiscard]] Code or_nothing() const { return or_simply({""}); }
  /// The same text, but printed only if the rest of what is printed has this identifier.
  [[nodiscard]] Code if_used(std::string_view name) const;

  [[nodiscard]] std::string print(const Cuts& cuts = {}) const;
  /// Those of what `print` shows, outer parts first.
  [[nodiscard]] std::vector<Cut> further_cuts(const Cuts& cuts) const;

 private:
  class Printer;
  explicit Code(Node node);

  std::shared_ptr<const Node> node_;
};

/// Puts the parts in the places of `$0` to `$9`.
Code fill(std::string_view pattern, std::initializer_list<Code> parts);

}  // namespace fuzz
