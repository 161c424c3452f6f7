#include "reference/group.hpp"

#include "fail.hpp"

#include <numeric>
#include <string_view>

namespace kiln::detail {

void Group::run() {
  std::vector<std::size_t> alive(size_);
  std::iota(alive.begin(), alive.end(), 0);
  std::vector<void*> values;
  while (!alive.empty()) {
    Wait first{};
    values.clear();
    for (const std::size_t item : alive) {
      enter_(item);
      if (!fibers_.resume(item)) continue;
      if (values.empty()) first = latest_;
      const Site site = latest_.site;
      if (site.line != first.site.line || std::string_view(site.file) != first.site.file ||
          latest_.combine != first.combine || latest_.which != first.which)
        fail(site.file, ":", site.line, ": items of its group wait at different barriers; another is at ",
             first.site.file, ":", first.site.line);
      alive[values.size()] = item;
      values.push_back(latest_.value);
    }
    alive.resize(values.size());
    if (first.combine != nullptr) first.combine(first.which, values);
  }
}

void Group::wait(const Wait& wait) {
  latest_ = wait;
  fibers_.pause();
}

}  // namespace kiln::detail
