#include "cuda/image_file.hpp"

#include "cuda/cache_entry.hpp"
#include "cuda/record.hpp"
#include "fail.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;
using Path = std::filesystem::path;

constexpr std::string_view signature = "kiln-cubins 1\n";

}  // namespace

std::string image_key(const KernelRegistrationInfo& info, const CompilationOptions& options) {
  return long_hash(encoded(info.cuda_entry_point, info.cuda_source, options));
}

void write_images(const Path& file, std::span<const Image> images) {
  std::error_code error;
  if (exists(file, error)) {
    std::string start(signature.find(' '), '\0');
    if (is_regular_file(file, error)) std::ifstream(file).read(start.data(), std::ssize(start));
    const bool is_empty_file = is_regular_file(file, error) && is_empty(file, error);
    if (!is_empty_file && !signature.starts_with(start))
      fail("will not replace ", file, ", which is no file of compiled kernels; remove it or name another");
  }

  std::string payload;
  for (const Image& image : images) encode(image, payload);
  const Path draft = concatenate(file.string(), '.', getpid());
  std::ofstream out(draft, std::ios::binary);
  out << signature << entry_format << encoded(hash_bytes(payload)) << payload;
  out.close();
  if (out)
    permissions(draft, std::filesystem::perms::others_write, std::filesystem::perm_options::remove, error);
  if (out && std::rename(draft.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  unlink(draft.c_str());
  fail("cannot write ", file, ": ", std::strerror(cause));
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
  const std::string header = concatenate(signature, entry_format);
  if (!bytes.starts_with(header)) fail(file, " was not made by this version of `kiln compile`");
  bytes.remove_prefix(header.size());
  std::uint64_t checksum = 0;
  bool is_whole = decode(bytes, checksum) && checksum == hash_bytes(bytes);
  std::vector<Image> images;
  while (is_whole && !bytes.empty()) is_whole = decode(bytes, images.emplace_back());
  if (!is_whole) fail(file, " is damaged");
  return images;
}

}  // namespace kiln::cuda
