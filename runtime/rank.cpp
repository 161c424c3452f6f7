#include "rank.hpp"

#include "environment.hpp"
#include "fail.hpp"

#include <array>
#include <cstdio>
#include <functional>

namespace kiln::detail {
namespace {

struct Launcher {
  const char *in_job, *on_node, *ranks_on_node;
};

/// Open MPI; Hydra, of MPICH and Intel MPI; MVAPICH.
constexpr std::array<Launcher, 3> mpi_launchers = {
    {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
     {"PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
     {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"}}};

/// A batch script has Slurm's other variables too, but only `srun` sets this one.
constexpr Launcher slurm = {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"};

/// The list has a count for each node, with "2(x3),1" for "2,2,2,1".
int slurm_tasks_on(int node, std::string_view list) {
  std::istringstream runs{std::string(list)};
  int ahead = node;
  for (std::string run; std::getline(runs, run, ',');) {
    int tasks = 0, nodes = 1;
    if (std::sscanf(run.c_str(), "%9d(x%9d)", &tasks, &nodes) < 1 || tasks < 1 || nodes < 1) break;
    if (ahead < nodes) return tasks;
    ahead -= nodes;
  }
  fail(slurm.ranks_on_node, " is '", list, "', which has no count of tasks for node ", node);
}

bool has_started_us(const Launcher& launcher) {
  return environment(launcher.on_node) && environment(launcher.ranks_on_node);
}

Rank rank_from(const Launcher& launcher, int ranks_on_node) {
  const int on_node = *environment_number(launcher.on_node, 0);
  return {environment_number(launcher.in_job, 0).value_or(on_node), on_node, ranks_on_node, launcher.on_node};
}

}  // namespace

std::optional<Rank> own_rank() {
  // Slurm comes last: under `mpirun`, its variables describe the launcher's daemons and not the ranks.
  for (const Launcher& launcher : mpi_launchers)
    if (has_started_us(launcher)) return rank_from(launcher, *environment_number(launcher.ranks_on_node, 1));
  if (!has_started_us(slurm)) return std::nullopt;
  const int node = environment_number("SLURM_NODEID", 0).value_or(0);
  Rank rank = rank_from(slurm, slurm_tasks_on(node, *environment(slurm.ranks_on_node)));
  rank.processors_on_node = environment_number("SLURM_CPUS_ON_NODE", 1);
  return rank;
}

std::string job_identity() {
  const auto rank = own_rank();
  if (!rank) return {};
  // Open MPI 4 has only 16 bits in its name for a job, so the launcher's address is taken too.
  const auto variables = rank->variable == slurm.on_node
                             ? std::array{"SLURM_JOB_ID", "SLURM_STEP_ID"}
                             : std::array{"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri"};
  if (!environment(variables[0])) return {};
  return concatenate(std::hex, std::hash<std::string>()(concatenate(*environment(variables[0]), ' ',
                                                                    environment(variables[1]).value_or(""))));
}

}  // namespace kiln::detail
