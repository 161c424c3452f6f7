// What an MPI launcher or Slurm tells its processes through the environment. Needs no MPI library.
#pragma once

#include <optional>
#include <string>

namespace kiln::detail {

struct Rank {
  int in_job;
  int on_node;
  int ranks_on_node;
  const char* variable;                        ///< One that every rank has, and its launcher lacks.
  std::optional<int> processors_on_node = {};  ///< Of the whole job, if the launcher tells.
};

/// Nothing for a process that no launcher started. Throws if the launcher's variables make no sense.
std::optional<Rank> own_rank();

/// The same for all ranks of a job, and different for the next job. Empty if the launcher gives none.
std::string job_identity();

}  // namespace kiln::detail
