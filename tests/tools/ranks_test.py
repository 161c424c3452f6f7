"""How the ranks of one node share its cores and GPUs."""
import os
import unittest

from support import Case, built, mpirun, needs_stand_in, open_mpi, stand_in


def mpich(rank, ranks):
    return {"PMI_RANK": rank, "MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": ranks}


def mvapich(rank, ranks):
    return {"MV2_COMM_WORLD_LOCAL_RANK": rank, "MV2_COMM_WORLD_LOCAL_SIZE": ranks}


def slurm(rank, ranks):
    """On the fourth node of five."""
    return {"SLURM_PROCID": 21 + rank, "SLURM_LOCALID": rank, "SLURM_NODEID": 3,
            "SLURM_STEP_TASKS_PER_NODE": f"7(x3),{ranks},9"}


LAUNCHERS = open_mpi, mpich, mvapich, slurm


class Cores(Case):
    def share(self, own, node, *wrapper, **variables):
        return int(self.output(*wrapper, "rank_probe", own, node, os.getpid(), **variables))

    def test_the_share_follows_the_binding(self):
        for binding, ranks, own, node, threads in [("none", 4, 64, 64, 16), ("none", 3, 64, 64, 21),
                                                   ("none", 1, 64, 64, 64), ("none", 100, 64, 64, 1),
                                                   ("a core", 4, 2, 64, 2), ("16 cores", 4, 16, 64, 16),
                                                   ("a socket", 2, 32, 64, 32), ("a socket", 8, 32, 64, 8),
                                                   ("a socket", 3, 32, 64, 16), ("none", 2, 2048, 2048, 1024)]:
            for launcher in LAUNCHERS:
                with self.subTest(binding=binding, ranks=ranks, launcher=launcher.__name__):
                    self.assertEqual(self.share(own, node, **launcher(0, ranks)), threads)

    def test_a_wrapping_script_is_not_taken_for_the_launcher(self):
        self.assertEqual(self.share(16, 64, "sh", "-c", '"$@"; true', "sh", **open_mpi(0, 4)), 16)

    def test_slurm_may_give_a_job_part_of_a_node(self):
        self.assertEqual(self.share(8, 64, **slurm(0, 4), SLURM_CPUS_ON_NODE=8), 2)
        self.assertEqual(self.share(2, 64, **slurm(0, 4), SLURM_CPUS_ON_NODE=8), 2)

    def test_a_batch_script_is_no_rank(self):
        self.assertEqual(self.share(64, 64, SLURM_PROCID=0, SLURM_LOCALID=0, SLURM_TASKS_PER_NODE=8), 64)

    def test_mpirun_within_slurm_is_believed(self):
        self.assertEqual(self.share(64, 64, **slurm(0, 1), **open_mpi(0, 8)), 8)

    def test_nonsense_is_named(self):
        self.refuses("OMPI_COMM_WORLD_LOCAL_SIZE is '0'", "subject", "compute", **open_mpi(0, 0))
        self.refuses("MPI_LOCALRANKID is 'x'", "subject", "compute", **mpich("x", 2))
        self.refuses("no count of tasks for node 3", "subject", "compute", **slurm(0, "many"))

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two processors")
    def test_real_ranks_start_only_their_share_of_threads(self):
        two = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]

        def threads(ranks, **variables):
            return self.output(*two, *mpirun(ranks, "--bind-to", "none"), "subject", "threads", **variables).split()

        self.assertEqual(threads(1), ["2"])
        self.assertEqual(threads(2), ["1", "1"])
        self.assertEqual(threads(2, KILN_THREADS=2), ["2", "2"])

    def test_the_runtime_does_not_link_mpi(self):
        libraries = self.output("ldd", built("subject"))
        self.assertIn("libkiln", libraries)
        self.assertNotIn("libmpi", libraries)


@needs_stand_in
class Gpus(Case):
    def dealt(self, launcher, gpus, **variables):
        return [self.output("subject", "device", **stand_in(*gpus) | launcher(rank, 4) | variables).split()[0]
                for rank in range(4)]

    def test_ranks_take_the_gpus_in_turn(self):
        for launcher in LAUNCHERS:
            self.assertEqual(self.dealt(launcher, [90, 90, 90]), ["cuda:0", "cuda:1", "cuda:2", "cuda:0"])

    def test_an_unusable_gpu_leaves_the_others_even(self):
        self.assertEqual(self.dealt(open_mpi, [35, 90, 90]), ["cuda:1", "cuda:2"] * 2)
        self.assertEqual(self.dealt(open_mpi, [35]), ["cpu"] * 4)

    def test_only_a_number_pins_them(self):
        self.assertEqual(self.dealt(open_mpi, [90, 90], KILN_DEVICE="cuda"), ["cuda:0", "cuda:1"] * 2)
        self.assertEqual(self.dealt(open_mpi, [90, 90], KILN_DEVICE="cuda:1"), ["cuda:1"] * 4)
        self.refuses("sm_35 is too old", "subject", "device", **stand_in(35) | open_mpi(1, 2) | {"KILN_DEVICE": "cuda"})
