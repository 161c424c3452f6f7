// A path tracer in ordinary C++: GLM, std::optional and <random>, none of them annotated.
#include <kiln/kiln.hpp>

#include "image.hpp"
#include "sample.hpp"

#include <algorithm>
#include <glm/glm.hpp>
#include <numbers>
#include <optional>
#include <random>

namespace {

using glm::vec3;

struct Sphere {
  vec3 centre;
  float radius;
  vec3 colour;
  bool is_mirror;
};

struct Sky {
  vec3 horizon, zenith;
};

struct Hit {
  float distance;
  const Sphere* sphere;
};

std::optional<Hit> nearest_hit(std::span<const Sphere> spheres, vec3 origin, vec3 direction) {
  std::optional<Hit> nearest;
  for (const Sphere& sphere : spheres) {
    const float along = glm::dot(sphere.centre - origin, direction);
    const vec3 across = sphere.centre - origin - along * direction;
    const float squared = sphere.radius * sphere.radius - glm::dot(across, across);
    const float distance = along - std::sqrt(std::max(squared, 0.0F));
    if (squared > 0 && distance > 1e-3F && (!nearest || distance < nearest->distance))
      nearest = {distance, &sphere};
  }
  return nearest;
}

float random_fraction(std::minstd_rand& engine) { return std::uniform_real_distribution<float>()(engine); }

vec3 random_direction(std::minstd_rand& engine) {
  const float height = 2 * random_fraction(engine) - 1;
  const float angle = 2 * std::numbers::pi_v<float> * random_fraction(engine);
  return {std::sqrt(1 - height * height) * glm::vec2(std::cos(angle), std::sin(angle)), height};
}

vec3 follow(std::span<const Sphere> spheres, const Sky& sky, vec3 origin, vec3 direction,
            std::minstd_rand& engine) {
  vec3 tint(1);
  for (int bounce = 0; bounce < 8; ++bounce) {
    const auto hit = nearest_hit(spheres, origin, direction);
    if (!hit) return tint * glm::mix(sky.horizon, sky.zenith, std::abs(direction.y));
    origin += hit->distance * direction;
    const vec3 normal = (origin - hit->sphere->centre) / hit->sphere->radius;
    direction = glm::normalize(hit->sphere->is_mirror ? glm::reflect(direction, normal)
                                                      : 1.001F * normal + random_direction(engine));
    tint *= hit->sphere->colour;
  }
  return vec3(0);
}

KILN_KERNEL void render(std::span<const Sphere> spheres, Sky sky, int samples, kiln::View<Pixel, 2> picture) {
  const auto [x, y, z] = kiln::thread_id();
  const auto index = static_cast<std::uint32_t>(y * picture.width() + x);
  std::minstd_rand engine((index * 2654435761U ^ index >> 7) * 2246822519U);
  vec3 light(0);
  for (int sample = 0; sample < samples; ++sample) {
    const glm::vec2 jitter{random_fraction(engine), random_fraction(engine)};
    const glm::vec2 screen =
        (glm::vec2(x, y) + jitter - 0.5F * glm::vec2(picture.width(), picture.height())) /
        float(picture.height());
    light += follow(spheres, sky, vec3(0), glm::normalize(vec3(screen.x, -screen.y, -1.3F)), engine);
  }
  const glm::u8vec3 shade(255.0F * glm::sqrt(light / float(samples)) + 0.5F);
  picture(y, x) = {shade.r, shade.g, shade.b};
}

Image picture_of(const std::vector<Sphere>& spheres, const Sky& sky, Image image, int samples) {
  const kiln::View<Pixel, 2> picture(image.pixels, image.height, image.width);
  // A band of rows at a time, so that there is progress to show.
  constexpr int band = 44;
  for (int row = 0; row < image.height; row += band) {
    kiln::launch<render>(kiln::Extent{image.width, std::min(band, image.height - row)}.at(0, row), spheres,
                         sky, samples, picture);
    if (image.height > band) show_progress(row / band + 1, (image.height + band - 1) / band);
  }
  return image;
}

bool lesson(const Arguments& arguments) {
  const std::vector<Sphere> scene = {{{0, -101, -5}, 100, {0.6F, 0.55F, 0.5F}, false},
                                     {{0, 0, -5.5F}, 1, {0.9F, 0.9F, 0.9F}, true},
                                     {{-2.1F, -0.2F, -5}, 0.8F, {0.85F, 0.25F, 0.08F}, false},
                                     {{1.9F, -0.3F, -4.6F}, 0.7F, {0.9F, 0.65F, 0.25F}, true},
                                     {{0.5F, -0.7F, -3.6F}, 0.3F, {0.1F, 0.25F, 0.6F}, false}};
  write_png(arguments.empty() ? "spheres.png" : arguments[0],
            picture_of(scene, {vec3(1), {0.35F, 0.55F, 1}}, Image(880, 440), 64));

  // Under an even white sky, a lone sphere shows exactly its own colour, however it scatters.
  const Image furnace =
      picture_of({{{0, 0, -4}, 1, {0.64F, 0.36F, 0.04F}, false}}, {vec3(1), vec3(1)}, Image(41, 41), 16);
  return furnace.pixels[20 * 41 + 20] == Pixel{204, 153, 51} && furnace.pixels[0] == Pixel{255, 255, 255};
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson, "[spheres.png]"); }
