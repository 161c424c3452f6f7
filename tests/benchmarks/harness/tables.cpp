#include "harness/tables.hpp"

#include "harness/contestants.hpp"
#include "harness/statistics.hpp"

#include <iostream>
#include <sstream>

namespace bench {
namespace {

using Cells = std::vector<std::string>;

std::string with_decimals(double value, int decimals) {
  std::ostringstream text;
  text.precision(decimals);
  text << std::fixed << value;
  return text.str();
}

std::string time_cell(const Result& result) {
  if (result.status != Status::timed) return result.status == Status::skipped ? "skipped" : "**failed**";
  const double seconds = result.time.count();
  const auto [value, unit] = seconds < 1e-6   ? std::pair(seconds * 1e9, " ns")
                             : seconds < 1e-3 ? std::pair(seconds * 1e6, " µs")
                                              : std::pair(seconds * 1e3, " ms");
  return with_decimals(value, value < 10 ? 2 : value < 100 ? 1 : 0) + unit;
}

void print_row(const Cells& cells) {
  for (const std::string& cell : cells) std::cout << "| " << cell << ' ';
  std::cout << "|\n" << std::flush;
}

void print_heading(const std::string& title, const Cells& cells) {
  std::cout << "\n### " << title << "\n\n";
  print_row(cells);
  print_row(Cells(cells.size(), "---"));
}

}  // namespace

void Comparison::add_row(const std::string& name, const std::vector<Result>& results) {
  if (results.empty()) return;
  Cells heading = {"Workload"}, cells = {name};
  const Result *kiln = nullptr, *limit = nullptr, *best_peer = nullptr;
  for (const Result& result : results) {
    if (result.contestant != limit_name) {
      heading.push_back(result.contestant);
      cells.push_back(time_cell(result));
    }
    if (result.status != Status::timed) continue;
    if (result.contestant == kiln_name) {
      kiln = &result;
    } else if (result.contestant == limit_name) {
      limit = &result;
    } else if (result.contestant.starts_with("(")) {
      continue;
    } else if (best_peer == nullptr || result.time < best_peer->time) {
      best_peer = &result;
    }
  }
  std::string ratio, share;
  if (kiln != nullptr && best_peer != nullptr)
    ratio = "**" + with_decimals(bars_.emplace_back(Bar{name, best_peer->time / kiln->time}).ratio, 2) + "**";
  if (kiln != nullptr && limit != nullptr)
    share = with_decimals(100 * limit->time / kiln->time, 0) + "% of " + limit->detail;
  heading.insert(heading.end(), {"Best peer / Kiln", "Kiln's share of the limit", "Best peer"});
  cells.insert(cells.end(),
               {ratio, share, best_peer != nullptr ? best_peer->contestant + ": " + best_peer->detail : ""});
  if (!std::exchange(has_heading_, true)) print_heading(title_, heading);
  print_row(cells);
}

void Comparison::print_summary() const {
  std::vector<double> ratios(bars_.size());
  std::ranges::transform(bars_, ratios.begin(), &Bar::ratio);
  if (ratios.size() < 2) return;
  std::cout << "\nBest peer / Kiln over " << ratios.size() << " workloads: geometric mean **"
            << with_decimals(geometric_mean(ratios), 2) << "**, median **" << with_decimals(median(ratios), 2)
            << "**.\n";
}

void print_against_first(const std::string& title, const std::vector<Column>& columns) {
  if (columns.empty()) return;
  Cells heading = {""};
  for (const Column& column : columns)
    heading.insert(heading.end(), {column.name, "/ " + column.results.front().contestant});
  print_heading(title, heading);
  for (std::size_t row = 0; row < columns.front().results.size(); ++row) {
    Cells cells = {columns.front().results[row].contestant};
    for (const Column& column : columns) {
      const Result &result = column.results[row], &first = column.results.front();
      const bool has_ratio = result.status == Status::timed && first.status == Status::timed;
      cells.insert(cells.end(),
                   {time_cell(result), has_ratio ? with_decimals(result.time / first.time, 2) : ""});
    }
    print_row(cells);
  }
}

}  // namespace bench
