#include "cuda/image_file.hpp"

#include "cuda/cache_entry.hpp"
#include "cuda/publish.hpp"
#include "cuda/record.hpp"
#include "fail.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace kiln::cuda {
namespace {

using detail::fail;
using Path = std::filesystem::path;

constexpr std::string_view signature = "kiln-cubins 1\n";

std::string header() { return detail::concatenate(signature, entry_format); }

/// Whether the file is absent, empty, or one of compiled kernels in any version.
bool may_replace(const Path& file) {
  std::error_code ignored;
  if (!exists(file, ignored)) return true;
  if (!is_regular_file(file, ignored)) return false;
  std::string start(signature.find(' '), '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return is_empty(file, ignored) || signature.starts_with(start);
}

}  // namespace

std::string image_key(const KernelRegistrationInfo& info, const CompilationOptions& options) {
  return long_hash(encoded(info.cuda_entry_point, info.cuda_source, options));
}

void write_images(const Path& file, std::span<const Image> images) {
  if (!may_replace(file))
    fail("will not replace ", file, ", which is no file of compiled kernels; remove it or name another");
  std::string payload;
  for (const Image& image : images) encode(image, payload);
  constexpr mode_t not_writable_by_others = 0664;
  if (const auto error = publish(file, header() + with_checksum(payload), not_writable_by_others))
    fail("cannot write ", file, ": ", error.message());
}

std::vector<Image> read_images(const Path& file) {
  std::error_code error;
  const std::uintmax_t size = file_size(file, error);
  if (error) fail("cannot read ", file, ": ", error.message());
  std::ifstream in(file, std::ios::binary);
  if (!in) fail("cannot read ", file, ": ", std::strerror(errno));
  std::string content(size, '\0');
  in.read(content.data(), std::ssize(content));

  std::string_view bytes = content;
  if (!bytes.starts_with(header())) fail(file, " was not made by this version of `kiln compile`");
  bytes.remove_prefix(header().size());
  bool is_whole = take_checksum(bytes);
  std::vector<Image> images;
  while (is_whole && !bytes.empty()) is_whole = decode(bytes, images.emplace_back());
  if (!is_whole) fail(file, " is damaged");
  return images;
}

}  // namespace kiln::cuda
