"""Compiling ahead with the real NVRTC, and running without it on the stand-in driver."""
import os
import re
import shutil
import unittest

from support import NO_NVRTC, Case, built, stand_in


class Ahead(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(built("subject"), self.folder / "app")
        self.cubins = self.folder / "app.cubins"

    def compile(self, architectures, *options, program="app"):
        # One cache for all the tests, which the programs that they run never see.
        return self.output("kiln", "compile", "--arch", architectures, *options, program,
                           KILN_NVRTC=os.environ["STAND_IN_NVRTC"],
                           KILN_CACHE_DIR=f"{os.environ['STAND_IN_DRIVER']}/recordings/cache")

    def run_on(self, gpu, *task, program="./app", **variables):
        return self.output(program, *task, **stand_in(gpu) | NO_NVRTC | variables)

    def refused_on(self, gpu, pattern, *task, **variables):
        self.refuses(pattern, "./app", *task, **stand_in(gpu) | NO_NVRTC | {"KILN_DEVICE": "cuda"} | variables)

    def test_a_program_and_its_library_run_without_nvrtc(self):
        self.assertRegex(self.run_on(90, "compute"), "^9 on cpu")
        listing = self.compile("sm_80,sm_90")
        self.assertEqual(set(re.findall(r"(sm_\d+) .* bytes  (\w+)", listing)),
                         {(target, name) for target in ("sm_80", "sm_90") for name in ("add", "triple")})
        for gpu in 80, 90:
            self.assertEqual(self.run_on(gpu, "compute"), f"9 on cuda:0 (stand-in for sm_{gpu}), after 0 compilations")

    def test_tuned_variants_are_compiled_too(self):
        self.assertRegex(self.compile("sm_90"), r"bytes  add \(.+\)")
        self.assertRegex(self.run_on(90, "compute", KILN_CUDA_TUNING="always"), "^9 on cuda")

    def test_any_linking_is_read(self):
        self.compile("sm_90")
        self.output("strip", "-o", "stripped", "app")
        for program in filter(None, (built("subject_fixed"), built("subject_packed"), self.folder / "stripped")):
            self.compile("sm_90", "--output", "other.cubins", program=program)
            self.assertEqual((self.folder / "other.cubins").stat().st_size, self.cubins.stat().st_size)
            self.assertRegex(self.run_on(90, "compute", program=program, KILN_CUBINS="absent:other.cubins"), "^9 on cuda")

    def test_links_and_moves_are_followed(self):
        (self.folder / "link").symlink_to("app")
        self.compile("sm_90", program="link")
        self.assertRegex(self.run_on(90, "device", program="./link"), "^cuda")
        (self.folder / "bin").mkdir()
        for name in "app", "app.cubins":
            (self.folder / name).rename(self.folder / "bin" / name)
        self.assertRegex(self.run_on(90, "device", program="bin/app"), "^cuda")

    def test_a_gpu_takes_the_best_image_that_it_can_run(self):
        self.compile("sm_80,sm_86,sm_90a,compute_75,compute_100")
        for gpu, image in {75: "compute_75", 80: "sm_80", 87: "compute_75", 89: "sm_86", 90: "sm_90a",
                           91: "compute_75", 120: "compute_100"}.items():
            self.assertEqual(self.run_on(gpu, "prepare"), f"{image}, without lines")

    def test_another_architecture_is_never_loaded(self):
        self.compile("sm_86")
        for gpu in 75, 80, 90:
            self.refused_on(gpu, f"app.cubins.* has sm_86 .*kiln compile --arch sm_{gpu}", "compute")
        self.assertRegex(self.run_on(90, "compute"), "^9 on cpu")

    def test_an_old_driver_is_never_given_new_code(self):
        self.compile("sm_90")
        if "NVRTC 12" in self.start("./app", "device", **stand_in(75) | NO_NVRTC | {"KILN_DEVICE": "cuda"}).stderr:
            self.skipTest("no older driver has the interface that Kiln needs")
        self.refused_on(90, "suits a driver for CUDA 12.4", "compute", STAND_IN_VERSION=12040)

    def test_nvrtc_is_used_unless_the_image_is_exact(self):
        self.compile("sm_80")
        self.assertRegex(self.output("./app", "compute", **stand_in(80)), "after 0 compilations")
        self.assertEqual(self.output("./app", "prepare", **stand_in(86)), "sm_86, without lines")

    def test_other_options_are_never_loaded(self):
        self.compile("sm_90")
        self.refused_on(90, "'add' was not compiled ahead .* with these options", "prepare-with-lines")
        self.compile("sm_90", "--line-info")
        self.assertEqual(self.run_on(90, "prepare-with-lines"), "sm_90, with lines")
        self.assertEqual(self.run_on(90, "prepare"), "sm_90, without lines")

    def test_an_edited_kernel_never_gets_its_old_image(self):
        plugin = shutil.copy(built("libsubject_plugin.so"), self.folder / "plugin.so")
        self.compile("sm_90", program=plugin)
        self.assertEqual(self.run_on(90, "plugin", plugin, KILN_DEVICE="cuda"), "41")
        shutil.copy(built("libsubject_plugin_edited.so"), plugin)
        self.refused_on(90, "'plugged' was not compiled ahead from its present source", "plugin", plugin)
        self.assertEqual(self.output("./app", "plugin", plugin, **stand_in(90)), "42")
        self.compile("sm_90", program=plugin)
        self.assertEqual(self.run_on(90, "plugin", plugin, KILN_DEVICE="cuda"), "42")

    def test_a_damaged_file_is_never_loaded(self):
        self.compile("sm_90")
        whole = self.cubins.read_bytes()
        middle = len(whole) // 2
        for content, reason in [(whole[:middle], "is damaged"), (whole + b"\0", "is damaged"),
                                (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1:], "is damaged"),
                                (b"", "not made by this version"),
                                (whole.replace(b"cubins 1", b"cubins 0", 1), "not made by this version")]:
            self.cubins.write_bytes(content)
            self.refused_on(90, reason, "compute")
        self.assertRegex(self.output("./app", "compute", **stand_in(90)), "^9 on cuda")

    def test_a_file_that_anyone_can_write_is_not_trusted(self):
        self.compile("sm_90")
        self.cubins.chmod(0o666)
        self.refused_on(90, "not trusted", "compute")

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_a_file_of_a_stranger_is_not_trusted(self):
        self.compile("sm_90")
        os.chown(self.cubins, 4321, -1)
        self.refused_on(90, "not trusted", "compute")

    def test_bad_input_is_named_and_changes_nothing(self):
        program = (self.folder / "app").read_bytes()
        (self.folder / "cut").write_bytes(program[:20000])
        (self.folder / "old").write_bytes(program.replace(b"libkiln.so.0", b"libkiln.so.9"))
        (self.folder / "script").write_text("#!/bin/sh\n" + "touch ran\n" * 20)
        before = sorted(os.listdir(self.folder))
        for pattern, *arguments in [
            ("cannot read 'absent': No such file", "sm_90", "absent"),
            ("Is a directory", "sm_90", "."),
            ("'script' is no program", "sm_90", "script"),
            ("'cut' is damaged or cut short", "sm_90", "cut"),
            ("needs libkiln.so.9", "sm_90", "old"),
            ("no kernel in", "sm_90", shutil.which("true")),
            ("'90' is no CUDA architecture", "sm_80,90", "app"),
            ("sm_35 is too old", "sm_35", "app"),
            ("does not know sm_900; compute_", "sm_900", "app"),
            ("max_registers is 999", "sm_90", "--max-registers=999", "app"),
            ("cannot write .*absent/out.*No such file", "sm_90", "--output=absent/out", "app"),
            ("will not replace .*app", "sm_90", "--output=app", "app"),
        ]:
            self.refuses(pattern, "kiln", "compile", "--arch", *arguments, KILN_CACHE_MEGABYTES=0)
        self.refuses("/no/such/libnvrtc.so", "kiln", "compile", "--arch", "sm_90", "app", **NO_NVRTC)
        self.assertEqual(sorted(os.listdir(self.folder)), before)

    def test_a_missing_library_is_warned_of(self):
        app = self.folder / "app"
        app.write_bytes(app.read_bytes().replace(b"libsubject_library.so", b"libsubject_missing.so"))
        self.assertRegex(self.start("kiln", "compile", "--arch", "sm_90", "app").stderr,
                         "warning: libsubject_missing.so is not found")
        self.assertTrue(self.cubins.exists())
