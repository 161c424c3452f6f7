#include "cpu/processor.hpp"

namespace kiln::detail {

void move_away_from(const cpu_set_t& taken) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others;
  CPU_AND(&others, &allowed, &taken);
  CPU_XOR(&others, &others, &allowed);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace kiln::detail
