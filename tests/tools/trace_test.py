"""KILN_TRACE, and NVTX ranges."""
import os
import resource
import signal
import unittest
from collections import Counter

from support import Case, mpirun, needs_stand_in, open_mpi, stand_in


class Trace(Case):
    def trace(self, *command, **variables):
        self.output(*command, KILN_TRACE="trace.json", **variables)
        return self.events()

    def names(self, kind):
        return {event["args"]["name"] for event in self.events(phase="M") if event["name"] == kind}

    def test_each_way_to_launch_and_copy_is_there(self):
        events = self.trace("subject", "one-of-each")
        self.assertEqual(Counter((event["cat"], event["name"]) for event in events),
                         {("copy", "copy"): 1, ("copy", "fill"): 1, ("launch", "add"): 4, ("launch", "triple"): 1,
                          ("stream", "submit add"): 1, ("stream", "wait"): 1})
        self.assertEqual(events[0]["args"], {"from": "host", "to": "host", "bytes": 400})
        launch = events[2]["args"]
        self.assertEqual((launch["device"][:3], launch["extent"], launch["origin"]), ("cpu", "50 x 1 x 1", "7, 0, 0"))
        for earlier, later in zip(events[:4], events[1:]):
            self.assertTrue(0 <= earlier["ts"] < earlier["ts"] + earlier["dur"] <= later["ts"])

    def test_checked_launches_are_there(self):
        events = self.trace("subject", "one-of-each", KILN_CHECK="1")
        self.assertEqual(Counter(event["name"] for event in events)["add"], 4)

    def test_text_of_the_user_survives(self):
        self.assertEqual(self.trace("subject", "compute")[0]["args"]['metadata.a "key"'], "back\\slash\nline\t\x01 é")

    @needs_stand_in
    def test_compiles_and_staging_lie_within_their_launch(self):
        events = self.trace("subject", "compute", **stand_in(90))
        launch = next(event for event in events if event["name"] == "add")
        within = [event for event in events if launch["ts"] < event["ts"] < launch["ts"] + launch["dur"]]
        gpu = "cuda:0 (stand-in for sm_90)"
        self.assertEqual((within[0]["name"], within[0]["args"]), ("compile add", {"architecture": "sm_90"}))
        self.assertEqual([event["args"] for event in within if event["cat"] == "copy"],
                         [{"from": "host", "to": gpu, "bytes": 400}, {"from": gpu, "to": "host", "bytes": 400}])
        self.assertNotIn("compile", {event["cat"] for event in self.trace("subject", "compute", **stand_in(90))})
        self.assertEqual(self.trace("subject", "one-of-each", **stand_in(90))[0]["args"]["to"], gpu)

    def test_threads_and_children_lose_and_repeat_nothing(self):
        events = self.trace("subject", "crowd")
        self.assertEqual(sorted(Counter(event["tid"] for event in events).values()), [5] + [200] * 4 + [1000] * 8)
        self.assertEqual(len({event["pid"] for event in events}), 5)
        self.assertIn('"cut\\\ufffd', self.names("thread_name"))

    def test_ranks_share_one_file(self):
        for _ in range(2):
            events = self.trace(*mpirun(4), "subject", "many")
            self.assertEqual(Counter(event["pid"] for event in events), {1: 2000, 2: 2000, 3: 2000, 4: 2000})
        self.assertEqual({name.split(" on ")[0] for name in self.names("process_name")},
                         {f"subject, rank {rank}" for rank in range(4)})

    def test_a_late_rank_joins_its_own_job_alone(self):
        first = self.trace("subject", "compute", **open_mpi(0, 2), PMIX_NAMESPACE="one")
        both = self.trace("subject", "compute", **open_mpi(1, 2), PMIX_NAMESPACE="one")
        self.assertEqual([event["pid"] for event in both], [1, 1, 2, 2])
        self.assertGreater(both[2]["ts"], first[1]["ts"])
        self.assertEqual(len(self.trace("subject", "compute", **open_mpi(1, 2), PMIX_NAMESPACE="two")), 2)

    def test_a_file_for_each_rank(self):
        self.output("subject", "compute", **open_mpi(3, 4), KILN_TRACE="rank-%r.json")
        self.assertEqual(len(self.events("rank-3.json")), 2)

    def test_a_new_run_replaces_the_old(self):
        self.trace("subject", "many")
        self.assertEqual(len(self.trace("subject", "compute")), 2)
        self.assertEqual(self.trace("subject", "device"), [])

    def test_launches_after_main_are_there(self):
        self.assertEqual(len(self.trace("subject", "at-exit")), 3)

    def test_a_failure_is_written_at_once(self):
        self.refuses("refuse", "subject", "fail", KILN_TRACE="trace.json")
        self.assertEqual([event["name"] for event in self.events()], ["add"] * 3 + ["refuse"])
        self.assertIn("failed in work item (0, 0, 0)", self.events()[-1]["args"]["error"])

    def test_an_unusable_path_is_an_error(self):
        os.mkfifo(self.folder / "pipe")
        for path, cause in ("absent/trace.json", "No such file"), (".", "Is a directory"), ("pipe", "no regular file"):
            self.refuses(f"'{path}', which KILN_TRACE names: .*{cause}", "subject", "compute", KILN_TRACE=path)

    def test_a_full_disk_ends_the_trace_and_not_the_program(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        done = self.start("subject", "many", KILN_TRACE="trace.json", preexec_fn=limit_files)
        self.assertEqual((done.returncode, done.stderr.count("the trace ends here")), (0, 1), done.everything)
        self.assertTrue(0 < len(self.events()) < 2000)


@unittest.skipUnless("NVTX_LISTENER" in os.environ, "built without NVTX")
class Nvtx(Case):
    def test_each_launch_is_a_range_even_if_it_fails(self):
        heard = self.start("subject", "fail", NVTX_INJECTION64_PATH=os.environ["NVTX_LISTENER"]).stdout
        self.assertEqual(heard.splitlines(), ["domain Kiln"] + ["push add", "pop"] * 3 + ["push refuse", "pop"])
