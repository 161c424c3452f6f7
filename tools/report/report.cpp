// Adds the user's source lines and NVRTC's figures to what the generator wrote.
#include "../commands.hpp"
#include "pages.hpp"

#include <kiln/cuda.hpp>

#include "fail.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

namespace kiln::tool {
namespace {

class SourceFiles {
 public:
  /// Empty past the end, as when the file has changed or gone.
  std::string line(const std::string& path, std::size_t number) {
    const auto [file, is_new] = lines_.try_emplace(path);
    if (is_new) {
      std::ifstream stream(path);
      for (std::string text; std::getline(stream, text);) {
        if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
        if (text.empty()) file->second.emplace_back();
        // For Clang a carriage return ends a line too.
        std::istringstream pieces(text);
        for (std::string piece; std::getline(pieces, piece, '\r');) file->second.push_back(piece);
      }
    }
    return number - 1 < file->second.size() ? file->second[number - 1] : "";
  }

 private:
  std::map<std::string, std::vector<std::string>> lines_;
};

/// The generator knows the last line that has code. The closing braces follow it.
void add_lines(Json& listing, SourceFiles& files) {
  constexpr std::size_t most_closing_lines = 20;
  std::vector<std::string> lines;
  std::ptrdiff_t open = 0;
  const std::size_t last = listing["last_line"];
  for (std::size_t number = listing["first_line"];
       number <= last || (open > 0 && number <= last + most_closing_lines); ++number) {
    const std::string& line = lines.emplace_back(files.line(listing["file"], number));
    open += std::ranges::count(line, '{') - std::ranges::count(line, '}');
  }
  listing["last_line"] = listing["first_line"].get<std::size_t>() + lines.size() - 1;
  listing["lines"] = lines;
}

/// Leaves out a listing that lies within another, as a lambda's does.
void drop_nested(Json& listings) {
  Json kept = Json::array();
  for (const Json& listing : listings) {
    const auto holds_it = [&](const Json& other) {
      return other["file"] == listing["file"] && other["first_line"] < listing["first_line"] &&
             listing["first_line"] <= other["last_line"];
    };
    if (std::ranges::none_of(listings, holds_it)) kept.push_back(listing);
  }
  listings = kept;
}

void add_gpu_figures(Json& source, const Json& kernel, const cuda::DeviceLimits& limits) {
  const std::string name = kernel["name"], text = source["source"], entry_point = source["entry_point"];
  KernelRegistrationInfo info{};
  info.name = info.full_name = name;
  info.cuda_source = text;
  info.cuda_entry_point = entry_point;
  const auto compiled = cuda::compile(info, limits.architecture);
  constexpr std::int64_t many_items = 1 << 30;
  int block = kernel["has_reduction"]
                  ? detail::usual_block_size
                  : static_cast<int>(cuda::optimal_launch_config(*compiled, many_items, limits).block.x);
  if (const Json& group = kernel["group"]; !group.is_null())
    block = group[0].get<int>() * group[1].get<int>() * group[2].get<int>();
  if (!kernel["is_parallel"]) block = 1;
  source.update({{"registers", compiled->attributes.registers},
                 {"shared_bytes", compiled->attributes.shared_bytes},
                 {"local_bytes", compiled->attributes.local_bytes},
                 {"block_size", block},
                 {"occupancy", cuda::occupancy(*compiled, limits, block)}});
}

void write(const std::string& path, const std::string& content) {
  if (!(std::ofstream(path) << content << std::flush)) detail::fail("cannot write '", path, "'");
}

}  // namespace

void report(const ReportArguments& arguments) {
  const auto limits = cuda::DeviceLimits::of(arguments.architecture);
  const bool has_nvrtc = cuda::nvrtc_available();
  SourceFiles files;
  Json kernels = Json::array();
  std::set<std::string> seen;
  for (const std::string& input : arguments.inputs) {
    if (std::error_code absent; std::filesystem::equivalent(input, arguments.output + ".json", absent))
      detail::fail("the report would replace its input '", input, "'");
    Json generated = Json::parse(std::ifstream(input), nullptr, /*allow_exceptions=*/false);
    if (!generated.is_array() ||
        !std::ranges::all_of(generated, [](const Json& one) { return one.contains("identity"); }))
      detail::fail("'", input, "' is not a JSON file of Kiln's generator");
    for (Json& kernel : generated) {
      if (!seen.insert(kernel["identity"]).second) continue;
      kernel.erase("identity");
      for (Json& listing : kernel["listings"]) add_lines(listing, files);
      drop_nested(kernel["listings"]);
      for (Json& guard : kernel["extent"]["guards"]) guard["text"] = files.line(guard["file"], guard["line"]);
      for (Json& source : kernel["cuda"])
        if (has_nvrtc) add_gpu_figures(source, kernel, limits);
      kernels.push_back(std::move(kernel));
    }
  }
  Json all = {{"architecture", limits.architecture}, {"kernels", kernels}};
  if (!has_nvrtc) all["no_gpu_figures"] = cuda::why_no_nvrtc();
  // Through text, so that bytes of a source that are not UTF-8 are replaced in every form.
  const std::string json = all.dump(2, ' ', false, Json::error_handler_t::replace);
  all = Json::parse(json);
  const std::string text = as_text(all);
  write(arguments.output + ".json", json + "\n");
  write(arguments.output + ".txt", text);
  write(arguments.output + ".html", as_html(all));
  std::cout << text << "Wrote " << arguments.output << ".html, and .json and .txt beside it\n";
}

}  // namespace kiln::tool
