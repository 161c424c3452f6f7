#include "harness/chart.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>

namespace bench {

void write_chart(const std::string& path, const std::string& title, std::vector<Bar> bars) {
  constexpr int top = 40, pitch = 22, level = 250, doubling = 100;
  const auto x_of = [](double ratio) { return level + doubling * std::log2(std::clamp(ratio, 0.5, 20.0)); };
  const int bottom = top + pitch * static_cast<int>(bars.size());
  std::ranges::sort(bars, std::greater(), &Bar::ratio);
  std::ofstream svg(path);
  svg << std::fixed << std::setprecision(2)
      << R"(<svg xmlns="http://www.w3.org/2000/svg" width="740" height=")" << bottom + 30
      << R"(" font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>)"
      << '\n';
  const auto label = [&](double x, int y, const char* anchor, const auto&... parts) {
    svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>";
    (svg << ... << parts) << "</text>\n";
  };
  const auto box = [&](double left, int y, double width, int height, const char* colour) {
    svg << "<rect x='" << left << "' y='" << y << "' width='" << width << "' height='" << height << "' fill='"
        << colour << "'/>\n";
  };
  label(10, 22, "start", title, ": the best peer's time over Kiln's");
  for (const int ratio : {1, 2, 4, 8, 16}) {
    box(x_of(ratio), top, 1, bottom - top, ratio == 1 ? "#333" : "#ddd");
    label(x_of(ratio), bottom + 18, "middle", ratio, "×");
  }
  for (int y = top; const auto& [name, ratio] : bars) {
    box(x_of(std::min(ratio, 1.0)), y + 3, std::abs(x_of(ratio) - level), pitch - 6,
        ratio >= 1 ? "#2a6fb0" : "#c8553d");
    label(10, y + 16, "start", name.substr(0, name.find(',')));
    label(x_of(std::max(ratio, 1.0)) + 6, y + 16, "start", ratio);
    y += pitch;
  }
  if (!(svg << "</svg>\n" << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
