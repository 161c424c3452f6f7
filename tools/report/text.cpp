#include "pages.hpp"

namespace kiln::tool {
namespace {

std::string aligned(const Table& table) {
  std::vector<std::size_t> widths;
  for (const Row& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      line += "  " + row[column] + std::string(widths[column] - row[column].size(), ' ');
    if (!row.empty()) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return table.size() > 1 ? text + "\n" : "";
}

}  // namespace

std::string as_text(const Json& report) {
  std::string text = gpu_note_of(report) + "\n\n";
  for (const Json& kernel : report["kernels"])
    text += kernel["name"].get<std::string>() + "\n" + aligned(facts_of(kernel)) +
            aligned(accesses_of(kernel)) + aligned(gpu_figures_of(kernel));
  return text;
}

}  // namespace kiln::tool
