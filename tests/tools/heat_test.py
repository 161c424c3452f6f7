"""The heat sample, on Open MPI."""
import re

from support import Case, mpirun, needs_stand_in, stand_in


class Heat(Case):
    def checksum(self, *command, **variables):
        return re.search(r"checksum (\w+)", self.output(*command, **variables))[1]

    def test_any_number_of_ranks_gives_the_same_bits(self):
        # Neither size divides evenly, and 5 leaves slabs of one and two planes.
        for size, counts in (37, (1, 2, 4)), (5, (4,)):
            alone = self.checksum("10_heat", size, 30)
            for ranks in counts:
                self.assertEqual(self.checksum(*mpirun(ranks), "10_heat", size, 30), alone)
        self.assertNotEqual(self.checksum(*mpirun(1), "10_heat", 5, 29), alone)

    def test_the_inside_is_submitted_before_the_halo_arrives(self):
        self.output(*mpirun(2), "10_heat", 16, 1, KILN_TRACE="trace.json")
        steps = [event["args"].get("extent", "copy") for event in self.events()
                 if event["pid"] == 2 and event["name"] in ("copy", "submit diffuse")]
        self.assertEqual(steps[1:-1], ["copy", "16 x 16 x 6", "copy", "16 x 16 x 1", "16 x 16 x 1"])

    @needs_stand_in
    def test_ranks_on_two_stand_in_gpus(self):
        variables = [f"{name}={value}" for name, value in stand_in(90, 90).items()]
        output = self.output(*mpirun(2), "env", *variables, "10_heat", 9, 4)
        self.assertIn("Rank 0 of 2 runs on cuda:0", output)
        self.assertIn("Rank 1 of 2 runs on cuda:1", output)
        self.assertIn("One process gives the same bits", output)

    def test_bad_input_ends_every_rank(self):
        self.refuses("more ranks than", *mpirun(2), "10_heat", 1)
        self.refuses("cannot write absent/heat.png", *mpirun(2), "10_heat", 4, 1, "absent/heat.png")
