#pragma once

#include <string>
#include <vector>

namespace bench {

struct Bar {
  std::string name;
  double ratio;
};

/// Writes an SVG picture, with the ratios on a logarithmic scale. Throws if it cannot.
void write_chart(const std::string& path, const std::string& title, std::vector<Bar> bars);

}  // namespace bench
