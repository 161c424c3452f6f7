#include "image.hpp"

#include <libexif/exif-data.h>
#include <png.h>
#include <turbojpeg.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace {

using Bytes = std::vector<unsigned char>;

Bytes read_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw std::runtime_error(error.message());
  Bytes bytes(size);
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw std::runtime_error(std::strerror(errno));
  return bytes;
}

/// A few damaged bytes can claim any size.
Image blank_image(std::int64_t width, std::int64_t height) {
  constexpr std::int64_t most_pixels = 500'000'000;
  if (width < 1 || height < 1 || width * height > most_pixels)
    throw std::runtime_error("it is damaged or too large: it claims " + std::to_string(width) + " x " +
                             std::to_string(height) + " pixels");
  return {static_cast<int>(width), static_cast<int>(height)};
}

Image decode_png(const Bytes& bytes) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> owner(&png, png_image_free);
  const auto check = [&](int is_done) {
    if (is_done == 0) throw std::runtime_error(std::string("the PNG is damaged: ") + png.message);
  };
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // As viewers do. libpng would take 16 bits for linear light.
  Image image = blank_image(png.width, png.height);
  check(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr));
  return image;
}

Image decode_jpeg(const Bytes& bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0)
      throw std::runtime_error(std::string("the JPEG is damaged or of a rare kind: ") +
                               tjGetErrorStr2(decoder.get()));
  };
  int width = 0, height = 0, subsampling = 0, colours = 0;
  check(tjDecompressHeader3(decoder.get(), bytes.data(), bytes.size(), &width, &height, &subsampling,
                            &colours));
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  Image image = blank_image(width, height);
  check(tjDecompress2(decoder.get(), bytes.data(), bytes.size(),
                      reinterpret_cast<unsigned char*>(image.pixels.data()), width, 0, height,
                      has_inks ? TJPF_CMYK : TJPF_RGBA, TJFLAG_STOPONWARNING));
  if (!has_inks) return image;
  for (Pixel& pixel : image.pixels) {
    // Inks are stored as the light that they leave, with black last.
    const auto darkened = [&](int light) {
      return static_cast<std::uint8_t>((light * pixel.alpha + 127) / 255);
    };
    pixel = {darkened(pixel.red), darkened(pixel.green), darkened(pixel.blue)};
  }
  return image;
}

/// Exif's number, of which 1 is upright.
int orientation_of(const Bytes& jpeg) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_data(jpeg.data(), jpeg.size()),
                                                            exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry != nullptr && entry->size == 2
             ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get()))
             : 1;
}

Image upright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool is_sideways = orientation >= 5;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image turned = is_sideways ? Image(image.height, image.width) : Image(image.width, image.height);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const int column = mirrors_x ? image.width - 1 - x : x;
      const int row = mirrors_y ? image.height - 1 - y : y;
      turned.pixels[is_sideways ? column * turned.width + row : row * turned.width + column] =
          image.pixels[y * image.width + x];
    }
  }
  return turned;
}

}  // namespace

Image read_image(const std::string& path) try {
  const Bytes bytes = read_file(path);
  if (bytes.size() >= 8 && png_sig_cmp(bytes.data(), 0, 8) == 0) return decode_png(bytes);
  if (bytes.size() >= 2 && bytes[0] == 0xFF && bytes[1] == 0xD8)
    return upright(decode_jpeg(bytes), orientation_of(bytes));
  throw std::runtime_error("it is neither a PNG nor a JPEG");
} catch (const std::runtime_error& error) {
  throw std::runtime_error("cannot read " + path + ": " + error.what());
}

void write_png(const std::string& path, const Image& image) {
  // As after `blur *.jpg`, where it names the second photograph.
  if (!path.ends_with(".png"))
    throw std::runtime_error("will not write a PNG to " + path + ", which does not end in .png");
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = PNG_FORMAT_RGBA;
  // Not png_image_write_to_file, which on a failure removes whatever the path names.
  std::FILE* file = std::fopen(path.c_str(), "wb");
  const bool is_encoded =
      file != nullptr && png_image_write_to_stdio(&png, file, 0, image.pixels.data(), 0, nullptr) != 0;
  if (file == nullptr || std::fclose(file) != 0 || !is_encoded)
    throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
  std::printf("Wrote %s\n", path.c_str());
}
