"""The kiln command's devices and cache."""
import os

from support import NO_NVRTC, Case, built, needs_stand_in, stand_in


class CommandLine(Case):
    def test_help_and_version(self):
        self.assertRegex(self.output("kiln"), r"(?s)devices.*cache.*compile")
        self.assertRegex(self.output("kiln", "--version"), r"^\d+\.\d+\.\d+$")

    def test_slips_are_named(self):
        self.refuses("devises", "kiln", "devises")
        self.refuses("purge", "kiln", "cache", "purge")
        self.refuses("--arch is required", "kiln", "compile", built("subject"))

    def test_it_leaves_the_last_trace_alone(self):
        self.output("01_saxpy", KILN_TRACE="trace.json")
        self.output("kiln", "devices", KILN_TRACE="trace.json")
        self.assertTrue(self.events())

    def test_it_runs_from_a_moved_installation(self):
        for part in "runtime", "tools", ".":
            self.output(os.environ["CMAKE"], f"-DCMAKE_INSTALL_PREFIX={self.folder}/installed", "-DCMAKE_INSTALL_LOCAL_ONLY=1",
                        "-P", f"{os.environ['BUILD_FOLDER']}/{part}/cmake_install.cmake")
        (self.folder / "installed").rename(self.folder / "moved")
        self.assertIn("reference", self.output("moved/bin/kiln", "devices"))
        self.assertRegex(self.output("ldd", "moved/bin/kiln"), r"libkiln\S* => .*/moved/")


class Devices(Case):
    def test_the_current_device_is_marked(self):
        self.assertRegex(self.output("kiln", "devices"), r"\* cpu \(.*\n  reference")
        self.assertIn("* reference", self.output("kiln", "devices", KILN_DEVICE="reference"))

    def test_a_wrong_variable_is_named_after_the_list(self):
        self.refuses("KILN_DEVICE is 'gpu'", "kiln", "devices", KILN_DEVICE="gpu")
        self.assertIn("reference", self.start("kiln", "devices", KILN_DEVICE="gpu").stdout)

    @needs_stand_in
    def test_each_gpu_is_described_or_explained(self):
        listing = self.output("kiln", "devices", **stand_in(35, 90))
        self.assertRegex(listing, r"^cuda:0 +unusable: sm_35 is too old")
        self.assertRegex(listing, r"\* cuda:1 \(stand-in for sm_90\) +sm_90, 8 multiprocessors")
        self.assertIn("NVRTC is usable", listing)
        self.assertRegex(self.output("kiln", "devices", **stand_in()), r"cuda +unusable: .*CUDA_ERROR_NO_DEVICE")
        self.assertRegex(self.output("kiln", "devices", **stand_in(90) | NO_NVRTC),
                         r"cuda:0 +unusable: .*/no/such/libnvrtc.so.*kiln compile --arch sm_90.*\n\* cpu")


class Cache(Case):
    def test_an_absent_cache_is_empty(self):
        self.assertRegex(self.output("kiln", "cache"), "^0 entries")
        self.assertRegex(self.output("kiln", "cache", "clear"), "^Removed 0 entries")

    @needs_stand_in
    def test_list_and_clear(self):
        self.output("subject", "compute", **stand_in(90))
        (self.folder / "cache/notes.txt").write_text("not Kiln's")
        listing = self.output("kiln", "cache", "list")
        self.assertRegex(listing, r"(?s)sm_90 .* triple\n.*sm_90 .* add\n")
        self.assertTrue(listing.endswith(f"in {self.folder}/cache"), listing)
        (self.folder / "cache/damaged.kiln").write_text("rubbish")
        self.assertRegex(self.output("kiln", "cache", "clear"), r"Removed [1-9]\d* entries")
        self.assertEqual(os.listdir(self.folder / "cache"), ["notes.txt"])
