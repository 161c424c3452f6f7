// What the text and the page both say.
#include "pages.hpp"

#include <cmath>
#include <filesystem>

namespace kiln::tool {
namespace {

std::string string_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string place_of(const Json& at) {
  return std::filesystem::path(string_of(at["file"])).filename().string() + ":" + string_of(at["line"]);
}

std::string counted(const Json& count, const std::string& noun) {
  return string_of(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

Table facts_of(const Json& kernel) {
  const Json& extent = kernel["extent"];
  Table facts = {{},
                 {"Extent", string_of(kernel["dimensions"]) + "-D, " +
                                (extent.contains("from")
                                     ? "from " + string_of(extent["from"])
                                     : "to be given at each launch: " + string_of(extent["problem"]))}};
  for (const Json& guard : extent["guards"]) {
    const std::string text = guard["text"];
    facts.push_back({"Guard on " + string_of(guard["axis"]),
                     place_of(guard) + (guard["is_merged"] ? ", or just after: " : ": ") +
                         text.substr(std::min(text.find_first_not_of(" \t"), text.size()))});
  }
  if (const Json& group = kernel["group"]; !group.is_null())
    facts.push_back(
        {"Group", string_of(group[0]) + " x " + string_of(group[1]) + " x " + string_of(group[2])});
  if (kernel["has_launch_shared_memory"])
    facts.push_back({"Shared memory", "each launch adds to the figures below"});
  if (kernel["gangs"].empty())
    facts.push_back({"Accesses", "not listed, since the kernel lacks the cpu back end"});
  for (const Json& gang : kernel["gangs"]) {
    const bool is_scalar = gang["lanes"] == 1 && gang["vectors"] == 1 && gang["rows"] == 1;
    facts.push_back({"Gang, " + string_of(gang["instruction_set"]),
                     is_scalar ? "one item at a time"
                               : counted(gang["rows"], "row") + " of " + counted(gang["vectors"], "vector") +
                                     " of " + counted(gang["lanes"], "lane")});
  }
  return facts;
}

Table accesses_of(const Json& kernel) {
  Table table = {{"Line", "Access", "On the CPU", "Advice"}};
  for (const Json& access : kernel["accesses"])
    table.push_back({place_of(access), string_of(access["action"]) + " " + string_of(access["object"]),
                     access["pattern"], access["advice"]});
  return table;
}

Table gpu_figures_of(const Json& kernel) {
  Table table = {{"CUDA source", "Items a thread", "Registers", "Shared bytes", "Local bytes", "Occupancy"}};
  for (const Json& source : kernel["cuda"]) {
    Row& row = table.emplace_back(Row{source["name"], string_of(source["items_per_thread"])});
    for (const char* figure : {"registers", "shared_bytes", "local_bytes"})
      row.push_back(source.contains(figure) ? string_of(source[figure]) : "?");
    row.push_back(!kernel["is_parallel"] ? "one thread"
                  : source.contains("occupancy")
                      ? std::to_string(std::lround(100 * source["occupancy"].get<double>())) +
                            "% in blocks of " + string_of(source["block_size"])
                      : "?");
  }
  return table;
}

std::string gpu_note_of(const Json& report) {
  return report.contains("no_gpu_figures") ? "No GPU figures: " + string_of(report["no_gpu_figures"])
                                           : "GPU figures are for " + string_of(report["architecture"]) + ".";
}

}  // namespace kiln::tool
