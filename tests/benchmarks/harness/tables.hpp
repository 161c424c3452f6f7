// Prints results as Markdown.
#pragma once

#include "harness/chart.hpp"
#include "harness/match.hpp"

#include <string>
#include <vector>

namespace bench {

/// Kiln against its peers; a contestant whose name is in parentheses is shown, but is none. Each row that has
/// results is printed as it comes.
class Comparison {
 public:
  explicit Comparison(std::string title) : title_(std::move(title)) {}

  void add_row(const std::string& name, const std::vector<Result>& results);
  /// The geometric mean and the median of the ratios, if there are several.
  void print_summary() const;
  void draw(const std::string& path) const { write_chart(path, title_, bars_); }

 private:
  std::string title_;
  bool has_heading_ = false;
  std::vector<Bar> bars_;
};

struct Column {
  std::string name;
  std::vector<Result> results;
};

/// A row for each contestant, with its times and how they compare with the first row's.
void print_against_first(const std::string& title, const std::vector<Column>& columns);

}  // namespace bench
