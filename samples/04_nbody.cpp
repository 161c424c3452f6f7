// A cloud of stars under its own gravity. The stars stay in a Buffer on the device, and only their
// energy, which a leapfrog integrator must conserve, comes back through a Sum.
#include <kiln/kiln.hpp>

#include "sample.hpp"

#include <cmath>
#include <glm/glm.hpp>
#include <random>

namespace {

struct Star {
  glm::vec3 position, velocity;
  float mass;
};

/// Keeps close encounters finite.
float softened_distance(glm::vec3 between) { return std::sqrt(glm::dot(between, between) + 0.01F); }

KILN_KERNEL void drift(std::span<Star> stars, float time) {
  Star& star = stars[kiln::thread_id().x];
  star.position += time * star.velocity;
}

KILN_KERNEL void kick(std::span<Star> stars, float time) {
  Star& star = stars[kiln::thread_id().x];
  glm::vec3 pull(0);
  for (const Star& other : stars) {
    const glm::vec3 between = other.position - star.position;
    const float distance = softened_distance(between);
    pull += other.mass / (distance * distance * distance) * between;
  }
  star.velocity += time * pull;
}

KILN_KERNEL void energies(std::span<const Star> stars, kiln::Sum<double> kinetic,
                          kiln::Sum<double> potential) {
  const int i = kiln::thread_id().x;
  const Star star = stars[i];
  kinetic.add(0.5 * star.mass * glm::dot(star.velocity, star.velocity));
  for (int j = 0; j < i; ++j)
    potential.add(-star.mass * stars[j].mass / softened_distance(stars[j].position - star.position));
}

bool lesson(const Arguments& /*arguments*/) {
  constexpr int count = 2000;
  constexpr int steps = 200;
  constexpr float time_step = 0.01F;
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  std::vector<Star> initial(count, {glm::vec3(0), glm::vec3(0), 1.0F / count});
  for (Star& star : initial) star.position = glm::vec3{normal(engine), normal(engine), normal(engine)};

  kiln::Buffer<Star> stars(kiln::Device::current(), initial);
  double kinetic = 0;
  double potential = 0;
  kiln::launch<energies>(stars, kinetic, potential);
  const double before = kinetic + potential;
  for (int step = 1; step <= steps; ++step) {
    kiln::launch<drift>(stars, time_step / 2);
    kiln::launch<kick>(stars, time_step);
    kiln::launch<drift>(stars, time_step / 2);
    show_progress(step, steps);
  }
  kiln::launch<energies>(stars, kinetic, potential);
  std::printf("Energy went from %.6f to %.6f, of which %.6f is now kinetic\n", before, kinetic + potential,
              kinetic);
  return std::abs((kinetic + potential) / before - 1) < 1e-4 && kinetic > 0.1 * -before;
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson); }
