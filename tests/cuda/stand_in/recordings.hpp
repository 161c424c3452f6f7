// The stand-in cannot run a cubin. So NVRTC is wrapped, and what each image was made from is kept in a
// folder that is named by the image's hash.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace stand_in {

inline std::filesystem::path folder_for(std::string_view content) {
  return std::filesystem::path(KILN_STAND_IN_FOLDER) / std::to_string(std::hash<std::string_view>()(content));
}

/// Where this thread can build `path` before renaming it, so that other processes never see half.
inline std::filesystem::path draft_of(std::filesystem::path path) {
  create_directories(path.parent_path());
  return path.concat(".").concat(std::to_string(gettid()));
}

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = draft_of(path);
  std::ofstream(draft) << content;
  rename(draft, path);
}

}  // namespace stand_in
