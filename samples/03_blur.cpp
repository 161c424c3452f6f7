// Clamp at the borders as you would in plain C++: Kiln runs a version without the clamps wherever they
// cannot act.
#include <kiln/kiln.hpp>

#include "image.hpp"
#include "sample.hpp"

#include <algorithm>
#include <cmath>

namespace {

constexpr int usual_radius = 6;

KILN_KERNEL void blur(kiln::View<const Pixel, 2> in, kiln::View<Pixel, 2> out, int radius) {
  const auto [x, y, z] = kiln::thread_id();
  float red = 0;
  float green = 0;
  float blue = 0;
  float alpha = 0;
  float total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const float weight =
          std::exp(-2.0F * static_cast<float>(dx * dx + dy * dy) / static_cast<float>(radius * radius));
      const Pixel& pixel = in(std::clamp(y + dy, 0, in.height() - 1), std::clamp(x + dx, 0, in.width() - 1));
      const float cover = weight * pixel.alpha;  // What is transparent has no colour to spread.
      red += cover * pixel.red;
      green += cover * pixel.green;
      blue += cover * pixel.blue;
      alpha += cover;
      total += weight;
    }
  }
  const auto mean = [](float sum, float weights) {
    return static_cast<std::uint8_t>(weights > 0 ? std::lround(sum / weights) : 0);
  };
  out(y, x) = {mean(red, alpha), mean(green, alpha), mean(blue, alpha), mean(alpha, total)};
}

Image chequerboard() {
  Image image(333, 201);
  for (int i = 0; i < std::ssize(image.pixels); ++i)
    image.pixels[i] =
        (i % image.width / 30 + i / image.width / 30) % 2 == 0 ? Pixel{240, 120, 20} : Pixel{20, 40, 90};
  return image;
}

Image blurred(const Image& image, const kiln::Device& device, int radius = usual_radius) {
  Image result(image.width, image.height);
  const kiln::View<const Pixel, 2> in(image.pixels, image.height, image.width);
  const kiln::View<Pixel, 2> out(result.pixels, image.height, image.width);
  if (image.pixels.size() < 1'000'000) {
    device.launch<blur>(in, out, radius);
    return result;
  }
  // An Extent launches a part of the picture: here a band at a time, so that there is progress to show.
  constexpr int bands = 10;
  for (int band = 0; band < bands; ++band) {
    const int top = image.height * band / bands;
    const int bottom = image.height * (band + 1) / bands;
    device.launch<blur>(kiln::Extent{image.width, bottom - top}.at(0, top), in, out, radius);
    show_progress(band + 1, bands);
  }
  return result;
}

bool lesson(const Arguments& arguments) {
  const kiln::Device device = kiln::Device::current();
  const int radius = number_in(arguments, 2, usual_radius, 50);
  const Image image = arguments.empty() ? chequerboard() : read_image(arguments[0]);
  std::printf("Blurring %d x %d pixels on %s\n", image.width, image.height, device.name().c_str());
  write_png(arguments.size() > 1 ? arguments[1] : "blurred.png", blurred(image, device, radius));
  // The `reference` device runs the plain function, and so gives a second opinion.
  const auto is_close = [](Pixel a, Pixel b) {
    return std::max({std::abs(a.red - b.red), std::abs(a.green - b.green), std::abs(a.blue - b.blue),
                     std::abs(a.alpha - b.alpha)}) <= 1;
  };
  return std::ranges::equal(blurred(chequerboard(), device).pixels,
                            blurred(chequerboard(), kiln::Device::reference()).pixels, is_close);
}

}  // namespace

int main(int argc, char** argv) {
  return run_sample(argc, argv, lesson, "[picture.png or .jpg] [blurred.png] [radius]");
}
