#include "image.hpp"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

Image read_image(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(path.c_str(), &width, &height, nullptr, sizeof(Pixel)), stbi_image_free);
  if (!bytes) throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
  Image image(width, height);
  std::memcpy(image.pixels.data(), bytes.get(), image.pixels.size() * sizeof(Pixel));
  return image;
}

void write_png(const std::string& path, const Image& image) {
  if (stbi_write_png(path.c_str(), image.width, image.height, sizeof(Pixel), image.pixels.data(), 0) == 0)
    throw std::runtime_error("cannot write " + path);
  std::printf("Wrote %s\n", path.c_str());
}
