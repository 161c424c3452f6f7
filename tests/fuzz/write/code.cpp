#include "write/code.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>
#include <utility>

namespace fuzz {

struct Code::Node {
  std::string text = {};
  std::vector<Code> parts = {}, simpler = {};
  std::string needed_name = {};
};

class Code::Printer {
 public:
  /// What one pass prints may use names that bring in more.
  Printer(const Node& root, const Cuts& cuts) : cuts_(cuts) {
    for (std::size_t known = SIZE_MAX; std::exchange(known, names_.size()) != names_.size();) {
      text.clear();
      further.clear();
      visit(root, 0);
      note_names();
    }
  }

  std::string text;
  std::multimap<int, Cut> further;  ///< By how many parts that can be cut lie around them.

 private:
  void visit(const Node& node, int depth) {
    if (const auto cut = cuts_.find(&node); cut != cuts_.end()) return visit(*cut->second, depth);
    if (!node.needed_name.empty() && !names_.contains(node.needed_name)) return;
    for (const Code& simpler : node.simpler) further.emplace(depth, Cut{&node, simpler.node_.get()});
    text += node.text;
    for (const Code& part : node.parts) visit(*part.node_, depth + (node.simpler.empty() ? 0 : 1));
  }

  void note_names() {
    std::string words = text;
    std::ranges::replace_if(words, [](char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    std::istringstream stream(words);
    for (std::string word; stream >> word;) names_.insert(word);
  }

  const Cuts& cuts_;
  std::set<std::string> names_;
};

Code::Code(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
Code::Code(std::string_view text) : Code(Node{.text = std::string(text)}) {}
Code::Code(std::initializer_list<Code> parts) : Code(Node{.parts = parts}) {}

Code Code::or_simply(std::vector<Code> simpler) const {
  return Code(Node{.parts = {*this}, .simpler = std::move(simpler)});
}

Code Code::if_used(std::string_view name) const {
  return Code(Node{.parts = {*this}, .needed_name = std::string(name)});
}

std::string Code::print(const Cuts& cuts) const {
  std::istringstream lines(Printer(*node_, cuts).text);
  std::string indented;
  std::size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) --depth;
    indented += std::string(2 * depth, ' ') + line + '\n';
    if (line.ends_with('{')) ++depth;
  }
  return indented;
}

std::vector<Code::Cut> Code::further_cuts(const Cuts& cuts) const {
  std::vector<Cut> all;
  for (const auto& [depth, cut] : Printer(*node_, cuts).further)
    if (std::ranges::find(all, cut) == all.end()) all.push_back(cut);
  return all;
}

Code fill(std::string_view pattern, std::initializer_list<Code> parts) {
  const std::size_t place = pattern.find('$');
  if (place == std::string_view::npos) return pattern;
  return {pattern.substr(0, place), std::data(parts)[pattern[place + 1] - '0'],
          fill(pattern.substr(place + 2), parts)};
}

}  // namespace fuzz
