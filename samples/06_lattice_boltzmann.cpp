// Flow through a channel, by the lattice-Boltzmann method on nine velocities. A constant force drives it
// between two walls, and it must settle into the parabola of Poiseuille.
#include <kiln/kiln.hpp>

#include "sample.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace {

struct Direction {
  int x, y, opposite;
  double weight;
};

constexpr std::array<Direction, 9> directions = {{{0, 0, 0, 4.0 / 9},
                                                  {1, 0, 2, 1.0 / 9},
                                                  {-1, 0, 1, 1.0 / 9},
                                                  {0, 1, 4, 1.0 / 9},
                                                  {0, -1, 3, 1.0 / 9},
                                                  {1, 1, 6, 1.0 / 36},
                                                  {-1, -1, 5, 1.0 / 36},
                                                  {1, -1, 8, 1.0 / 36},
                                                  {-1, 1, 7, 1.0 / 36}}};

/// A kernel may take its buffers and numbers as one aggregate.
struct Channel {
  kiln::View<const double, 3> from;  ///< How far each direction's population is from rest.
  kiln::View<double, 3> to;
  kiln::View<double, 2> speed;
  double relaxation_time, force;
};

KILN_KERNEL void stream_and_collide(Channel channel) {
  const auto [x, y, z] = kiln::thread_id();
  const int width = channel.speed.width();
  const int height = channel.speed.height();
  if (x >= width || y >= height) return;

  std::array<double, 9> populations{};
  double density = 0;
  double u = channel.force / 2;
  double v = 0;
  for (int k = 0; k < 9; ++k) {
    const Direction& d = directions[k];
    // The channel is periodic along X; what would come from a wall bounces back.
    const int column = x - d.x < 0 ? width - 1 : x - d.x == width ? 0 : x - d.x;
    const bool from_wall = y - d.y < 0 || y - d.y == height;
    populations[k] =
        d.weight + (from_wall ? channel.from(d.opposite, y, x) : channel.from(k, y - d.y, column));
    density += populations[k];
    u += d.x * populations[k];
    v += d.y * populations[k];
  }
  u /= density;
  v /= density;
  const double rate = 1 / channel.relaxation_time;
  for (int k = 0; k < 9; ++k) {
    const Direction& d = directions[k];
    const double along = 3 * (d.x * u + d.y * v);
    const double equilibrium = d.weight * density * (1 + along + along * along / 2 - 1.5 * (u * u + v * v));
    const double push = (1 - rate / 2) * d.weight * 3 * (d.x - u + along * d.x) * channel.force;
    channel.to(k, y, x) = populations[k] + rate * (equilibrium - populations[k]) + push - d.weight;
  }
  channel.speed(y, x) = u;
}

bool lesson(const Arguments& /*arguments*/) {
  constexpr int width = 90;
  constexpr int height = 31;
  constexpr int steps = 8000;
  constexpr double relaxation_time = 0.933;
  constexpr double force = 1e-5;
  const kiln::Device device = kiln::Device::current();
  kiln::Buffer<double> from(device, 9 * width * height);
  kiln::Buffer<double> to(device, from.size());
  kiln::Buffer<double> speed(device, width * height);
  for (int step = 1; step <= steps; ++step) {
    device.launch<stream_and_collide>(Channel{
        {from, 9, height, width}, {to, 9, height, width}, {speed, height, width}, relaxation_time, force});
    std::swap(from, to);
    show_progress(step, steps);
  }

  std::vector<double> result(speed.size());
  speed.copy_to(result);
  const double viscosity = (relaxation_time - 0.5) / 3;
  double worst = 0;
  for (int i = 0; i < width * height; ++i) {
    const int row = i / width;
    const double exact = force / (2 * viscosity) * (row + 0.5) * (height - row - 0.5);
    worst = std::max(worst, std::isfinite(result[i]) ? std::abs(result[i] / exact - 1) : INFINITY);
  }
  std::printf("The profile is within %.1e of the parabola\n", worst);
  return worst < 1e-3;
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson); }
