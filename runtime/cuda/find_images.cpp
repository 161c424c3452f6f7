#include "cuda/find_images.hpp"

#include <kiln/cuda/compile_ahead.hpp>

#include "cuda/attempted.hpp"
#include "environment.hpp"
#include "fail.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <optional>

namespace kiln::cuda {
namespace {

using Path = std::filesystem::path;

std::vector<std::string> loaded_binaries() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* object, std::size_t, void* found) {
    const char* name = *object->dlpi_name == '\0' ? "/proc/self/exe" : object->dlpi_name;
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

ImageFile read_file(const Path& path) {
  ImageFile file{path, {}, {}};
  file.problem = problem_with([&] { file.images = read_images(path); });
  return file;
}

/// The file holds code and nobody asked for it by name, so a stranger must not have put it there.
std::optional<ImageFile> read_file_beside(const Path& binary) {
  const Path path = cubins_beside(binary);
  struct stat file{}, program{};
  if (stat(path.c_str(), &file) != 0 || stat(binary.c_str(), &program) != 0) return std::nullopt;
  const bool has_known_owner = file.st_uid == program.st_uid || file.st_uid == geteuid() || file.st_uid == 0;
  if (has_known_owner && (file.st_mode & S_IWOTH) == 0) return read_file(path);
  return ImageFile{path, {}, detail::concatenate(path, " is not trusted: another user can write it")};
}

}  // namespace

std::vector<const ImageFile*> image_files() {
  struct Known {
    Known() {
      std::istringstream list{std::string(detail::environment("KILN_CUBINS").value_or(""))};
      for (std::string path; std::getline(list, path, ':');)
        if (!path.empty()) listed.push_back(read_file(path));
    }

    std::vector<ImageFile> listed;
    std::mutex mutex;
    std::map<std::string, std::optional<ImageFile>> by_binary;
  };
  static Known& known = *new Known;

  std::vector<const ImageFile*> files;
  files.reserve(known.listed.size());
  for (const ImageFile& file : known.listed) files.push_back(&file);
  const std::vector<std::string> binaries = loaded_binaries();
  const std::scoped_lock lock(known.mutex);
  for (const std::string& binary : binaries) {
    const auto [place, is_new] = known.by_binary.try_emplace(binary);
    if (is_new) place->second = read_file_beside(binary);
    if (place->second) files.push_back(&*place->second);
  }
  return files;
}

}  // namespace kiln::cuda
