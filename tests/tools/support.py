"""Runs the built programs, each test in a folder and an environment of its own."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

needs_stand_in = unittest.skipUnless("STAND_IN_DRIVER" in os.environ, "built without the CUDA Toolkit")

NO_NVRTC = {"KILN_NVRTC": "/no/such/libnvrtc.so"}


def built(name):
    """The path of a program or library, or None if this build has none of that name."""
    paths = (Path(folder, name) for folder in os.environ["PROGRAMS"].split(":"))
    return next((path for path in paths if path.is_file()), None)


def stand_in(*architectures):
    """The variables that give a program these GPUs, on the stand-in driver."""
    return {
        "LD_LIBRARY_PATH": os.environ["STAND_IN_DRIVER"],
        "LD_PRELOAD": str(built("libstand_in_gpus.so")),
        "KILN_NVRTC": os.environ["STAND_IN_NVRTC"],
        "KILN_DEVICE": "",
        "STAND_IN_GPUS": " ".join(map(str, architectures)),
    }


def open_mpi(rank, ranks):
    """The variables that Open MPI gives a rank of a job on one node."""
    return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_LOCAL_RANK": rank, "OMPI_COMM_WORLD_LOCAL_SIZE": ranks}


def mpirun(ranks, *options):
    return [os.environ["MPIEXEC"], "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
            "--mca", "pml", "ob1", *options, "-n", ranks]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="kiln test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command, preexec_fn=None, **variables):
        environment = {"PATH": os.environ["PROGRAMS"] + ":" + os.environ["PATH"], "HOME": self.folder,
                       "KILN_CACHE_DIR": self.folder / "cache", "KILN_DEVICE": "cpu", **variables}
        done = subprocess.run([str(word) for word in command], cwd=self.folder, capture_output=True, timeout=200,
                              env={name: str(value) for name, value in environment.items()},
                              encoding="utf-8", errors="replace", preexec_fn=preexec_fn, check=False)
        done.everything = f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def output(self, *command, **variables):
        """What a command prints, which must succeed."""
        done = self.start(*command, **variables)
        self.assertEqual(done.returncode, 0, done.everything)
        return done.stdout.strip()

    def refuses(self, pattern, *command, **variables):
        """The command must fail without crashing, and say something that matches."""
        done = self.start(*command, **variables)
        self.assertTrue(0 < done.returncode < 128, done.everything)
        self.assertRegex(done.stderr, pattern)

    def events(self, name="trace.json", phase="X"):
        return [event for event in json.loads((self.folder / name).read_text("utf-8")) if event["ph"] == phase]
