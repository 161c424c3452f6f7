// Heat spreads through a cube whose walls are cold. Each MPI rank keeps a slab of it on its own device, and
// trades the slab's faces with its neighbours while a stream works on the inside. Any number of ranks
// gives the same bits:  mpirun -n 4 10_heat
#include <kiln/kiln.hpp>

#include "image.hpp"
#include "sample.hpp"

#include <mpi.h>

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

// NOLINTBEGIN(bugprone-casting-through-void): Open MPI's constants do.
namespace {

constexpr double rate = 1.0 / 8;  // Above 1/6, the scheme is unstable.

KILN_KERNEL void diffuse(kiln::View<const double, 3> old, kiln::View<double, 3> next) {
  const auto [x, y, z] = kiln::thread_id();
  const double around = old(z, y, x - 1) + old(z, y, x + 1) + old(z, y - 1, x) + old(z, y + 1, x) +
                        old(z - 1, y, x) + old(z + 1, y, x);
  next(z, y, x) = old(z, y, x) + rate * (around - 6 * old(z, y, x));
}

/// `size` cells along each axis, numbered from 1, between walls at 0 and `size + 1`.
struct Cube {
  [[nodiscard]] int side() const { return size + 2; }
  [[nodiscard]] int plane_size() const { return side() * side(); }

  /// The scheme only scales a product of sine waves, so a sum of them is known exactly at every step.
  [[nodiscard]] std::vector<double> exact_planes(int first, int count, int step) const {
    std::vector<double> cells(static_cast<std::size_t>(count) * plane_size());
    const double unit = std::numbers::pi / (size + 1);
    for (const auto [a, b, c] : {std::array{1, 1, 1}, {3, 1, 2}, {2, 5, 3}, {7, 6, 5}}) {
      const auto wave = [&](int number) {
        std::vector<double> values(side());
        for (int i = 1; i <= size; ++i) values[i] = std::sin(unit * number * i);
        return values;
      };
      const std::vector along_x = wave(a), along_y = wave(b), along_z = wave(c);
      const double height =
          std::pow(1 - 2 * rate * (3 - std::cos(unit * a) - std::cos(unit * b) - std::cos(unit * c)), step);
      for (std::size_t i = 0; i < cells.size(); ++i)
        cells[i] +=
            height * along_x[i % side()] * along_y[i / side() % side()] * along_z[first + i / plane_size()];
    }
    return cells;
  }

  int size;
};

/// One rank's planes of the cube. Before and after them lies a halo: a neighbour's face, or a wall.
class Slab {
 public:
  Slab(Cube cube, MPI_Comm ranks) : cube_(cube), ranks_(ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &rank_count_);
    depth_ = first_plane(rank_ + 1) - first_plane(rank_);
    now_ = kiln::Buffer<double>(device_, cube.exact_planes(first_plane(rank_) - 1, depth_ + 2, 0));
    next_ = kiln::Buffer<double>(device_, now_.size());
    const std::vector<double> plane(cube.plane_size());
    if (rank_ > 0) faces_.push_back({rank_ - 1, 1, 0, plane, plane});
    if (rank_ + 1 < rank_count_) faces_.push_back({rank_ + 1, depth_, depth_ + 1, plane, plane});
  }

  void step() {
    // Faces go through the host, so any MPI will do. They leave first: a GPU's copies wait for its streams.
    std::array<MPI_Request, 4> requests{};
    int pending = 0;
    for (Face& face : faces_) {
      kiln::copy(planes(face.own, 1), face.sent);
      MPI_Irecv(face.received.data(), cube_.plane_size(), MPI_DOUBLE, face.neighbour, 0, ranks_,
                &requests[pending++]);
      MPI_Isend(face.sent.data(), cube_.plane_size(), MPI_DOUBLE, face.neighbour, 0, ranks_,
                &requests[pending++]);
    }
    update(2, std::max(depth_ - 2, 0));  // The inside needs no halo, and so runs while the messages travel.
    MPI_Waitall(pending, requests.data(), MPI_STATUSES_IGNORE);
    for (const Face& face : faces_) kiln::copy(face.received, planes(face.halo, 1));
    update(1, 1);
    if (depth_ > 1) update(depth_, 1);
    stream_.wait();
    std::swap(now_, next_);
  }

  /// The planes of all ranks, on rank 0.
  std::vector<double> gather() {
    std::vector<double> own(planes(1, depth_).size());
    kiln::copy(planes(1, depth_), own);
    std::vector<int> counts(rank_count_), offsets(rank_count_);
    for (int rank = 0; rank < rank_count_; ++rank) {
      counts[rank] = (first_plane(rank + 1) - first_plane(rank)) * cube_.plane_size();
      offsets[rank] = (first_plane(rank) - 1) * cube_.plane_size();
    }
    std::vector<double> all(rank_ == 0 ? cube_.size * cube_.plane_size() : 0);
    MPI_Gatherv(own.data(), counts[rank_], MPI_DOUBLE, all.data(), counts.data(), offsets.data(), MPI_DOUBLE,
                0, ranks_);
    return all;
  }

 private:
  struct Face {
    int neighbour, own, halo;
    std::vector<double> sent, received;
  };

  [[nodiscard]] int first_plane(int rank) const { return 1 + cube_.size * rank / rank_count_; }

  std::span<double> planes(int first, int count) {
    return now_.span().subspan(first * cube_.plane_size(), count * cube_.plane_size());
  }

  void update(int first, int count) {
    stream_.launch<diffuse>(kiln::Extent{cube_.size, cube_.size, count}.at(1, 1, first),
                            kiln::View<const double, 3>(now_, depth_ + 2, cube_.side(), cube_.side()),
                            kiln::View<double, 3>(next_, depth_ + 2, cube_.side(), cube_.side()));
  }

  Cube cube_;
  MPI_Comm ranks_;
  int rank_ = 0, rank_count_ = 0, depth_ = 0;
  std::vector<Face> faces_;
  kiln::Device device_ = kiln::Device::current();  // The ranks of a node get a GPU each, or share its cores.
  kiln::Buffer<double> now_{device_, 0}, next_{device_, 0};
  kiln::Stream stream_{device_};
};

std::vector<double> simulate(Cube cube, int steps, MPI_Comm ranks, bool shows_progress) {
  Slab slab(cube, ranks);
  for (int step = 1; step <= steps; ++step) {
    slab.step();
    if (shows_progress) show_progress(step, steps);
  }
  return slab.gather();
}

/// Red is warmer than the walls, and blue is colder.
Image picture_of(Cube cube, std::span<const double> plane) {
  const int zoom = std::max(1, 512 / cube.side());
  Image image(zoom * cube.side(), zoom * cube.side());
  for (int i = 0; i < std::ssize(image.pixels); ++i) {
    const double heat = plane[i / image.width / zoom * cube.side() + i % image.width / zoom];
    const auto pale = static_cast<std::uint8_t>(255 * (1 - std::tanh(std::abs(heat))));
    image.pixels[i] = heat > 0 ? Pixel{255, pale, pale} : Pixel{pale, pale, 255};
  }
  return image;
}

bool lesson(const Arguments& arguments) {
  const Cube cube{number_in(arguments, 0, 128, 1024)};
  const int steps = number_in(arguments, 1, 200, 10'000'000);
  int rank = 0, rank_count = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  if (rank_count > cube.size) throw std::runtime_error("there are more ranks than the cube has planes");
  std::printf("Rank %d of %d runs on %s\n", rank, rank_count, kiln::Device::current().name().c_str());

  const std::vector<double> cells = simulate(cube, steps, MPI_COMM_WORLD, rank == 0);
  int is_right = 0;
  if (rank == 0) {
    const std::vector<double> exact = cube.exact_planes(1, cube.size, steps);
    double worst = 0;
    for (std::size_t i = 0; i < cells.size(); ++i)
      worst = std::max(worst, std::isfinite(cells[i]) ? std::abs(cells[i] - exact[i]) : INFINITY);
    const std::string_view bytes(reinterpret_cast<const char*>(cells.data()), std::span(cells).size_bytes());
    std::printf("Within %.1e of the exact solution; checksum %016zx\n", worst,
                std::hash<std::string_view>()(bytes));
    const bool is_same =
        rank_count == 1 ||
        std::memcmp(cells.data(), simulate(cube, steps, MPI_COMM_SELF, false).data(), bytes.size()) == 0;
    if (rank_count > 1) std::printf("One process gives %s bits\n", is_same ? "the same" : "OTHER");
    write_png(arguments.size() > 2 ? arguments[2] : "heat.png",
              picture_of(cube, std::span(cells).subspan(cube.size / 3 * cube.plane_size())));
    is_right = is_same && worst < 1e-10 ? 1 : 0;
  }
  MPI_Bcast(&is_right, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return is_right != 0;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);  // Kiln has threads, but they call no MPI.
  const int status = run_sample(argc, argv, lesson, "[cells along each axis] [steps] [picture.png]");
  // The others may be waiting for a rank that has failed.
  if (status == 1) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}
// NOLINTEND(bugprone-casting-through-void)
