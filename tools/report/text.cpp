#include "pages.hpp"

#include <cmath>
#include <filesystem>

namespace kiln::tool {
namespace {

std::string string_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::string place_of(const Json& at) {
  return std::filesystem::path(string_of(at["file"])).filename().string() + ":" + string_of(at["line"]);
}

std::string counted(const Json& count, const std::string& noun) { return string_of(count) + " " + noun + (count == 1 ? "" : "s"); }

std::string aligned(const Table& table) {
  std::vector<std::size_t> widths;
  for (const Row& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) line += "  " + row[column] + std::string(widths[column] - row[column].size(), ' ');
    if (!row.empty()) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return table.size() > 1 ? text + "\n" : "";
}

}  // namespace

Table facts_of(const Json& kernel) {
  const Json& extent = kernel["extent"];
  Table facts = {{}, {"Extent", string_of(kernel["dimensions"]) + "-D, " +
                                    (extent.contains("from") ? "from " + string_of(extent["from"]) : "to be given at each launch: " + string_of(extent["problem"]))}};
  for (const Json& guard : extent["guards"]) {
    const std::string text = guard["text"];
    facts.push_back({"Guard on " + string_of(guard["axis"]), place_of(guard) + ": " + text.substr(std::min(text.find_first_not_of(" \t"), text.size()))});
  }
  if (const Json& group = kernel["group"]; !group.is_null())
    facts.push_back({"Group", string_of(group[0]) + " x " + string_of(group[1]) + " x " + string_of(group[2])});
  for (const Json& gang : kernel["gangs"]) {
    const bool is_scalar = gang["lanes"] == 1 && gang["vectors"] == 1 && gang["rows"] == 1;
    facts.push_back({"Gang, " + string_of(gang["instruction_set"]),
                     is_scalar ? "one item at a time" : counted(gang["rows"], "row") + " of " + counted(gang["vectors"], "vector") + " of " + counted(gang["lanes"], "lane")});
  }
  return facts;
}

Table accesses_of(const Json& kernel) {
  Table table = {{"Line", "Access", "On the CPU", "Advice"}};
  for (const Json& access : kernel["accesses"])
    table.push_back({place_of(access), string_of(access["action"]) + " " + string_of(access["object"]), access["pattern"], access["advice"]});
  return table;
}

Table gpu_figures_of(const Json& kernel) {
  Table table = {{"CUDA source", "Items a thread", "Registers", "Shared bytes", "Local bytes", "Occupancy"}};
  for (const Json& source : kernel["cuda"]) {
    Row& row = table.emplace_back(Row{source["name"], string_of(source["items_per_thread"])});
    for (const char* figure : {"registers", "shared_bytes", "local_bytes"}) row.push_back(source.contains(figure) ? string_of(source[figure]) : "?");
    row.push_back(source.contains("occupancy") ? std::to_string(std::lround(100 * source["occupancy"].get<double>())) + "% in blocks of " + string_of(source["block_size"]) : "?");
  }
  return table;
}

std::string gpu_note_of(const Json& report) {
  return report.contains("no_gpu_figures") ? "No GPU figures: " + string_of(report["no_gpu_figures"])
                                           : "GPU figures are for " + string_of(report["architecture"]) + ".";
}

std::string as_text(const Json& report) {
  std::string text = gpu_note_of(report) + "\n\n";
  for (const Json& kernel : report["kernels"])
    text += string_of(kernel["name"]) + "\n" + aligned(facts_of(kernel)) + aligned(accesses_of(kernel)) + aligned(gpu_figures_of(kernel));
  return text;
}

}  // namespace kiln::tool
