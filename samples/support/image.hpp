#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Pixel {
  std::uint8_t red, green, blue, alpha = 255;
  friend bool operator==(const Pixel&, const Pixel&) = default;
};

struct Image {
  Image(int columns, int rows)
      : width(columns), height(rows), pixels(static_cast<std::size_t>(columns) * rows) {}

  int width, height;
  std::vector<Pixel> pixels;
};

/// Reads a PNG or JPEG as 8-bit RGBA, turned the way that its camera was held. Throws a
/// std::runtime_error that names the file and the cause.
Image read_image(const std::string& path);
/// Throws likewise, also if the path does not end in .png.
void write_png(const std::string& path, const Image& image);
