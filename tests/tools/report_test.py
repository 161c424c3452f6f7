"""What the report, and gdb, say of the kernels in report_kernels.hpp."""
import json
import os
from html.parser import HTMLParser
from pathlib import Path

from support import NO_NVRTC, Case, built, needs_stand_in

SOURCE = Path(__file__).with_name("report_kernels.hpp")
INPUT = os.environ["REPORT_INPUT"]
MARKUP = '</pre><script>alert("&amp;")</script>'


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Report(Case):
    def report(self, *arguments, **variables):
        self.text = self.output("kiln", "report", "--output", "report", *arguments, **variables)
        whole = json.loads((self.folder / "report.json").read_text("utf-8"))
        self.kernels = {kernel["name"]: kernel for kernel in whole["kernels"]}
        return whole

    def test_the_guard_and_each_access_have_their_line(self):
        self.report(INPUT, INPUT)
        self.assertEqual(self.text.count("look_up<float>"), 1)
        kernel = self.kernels["look_up<float>"]
        self.assertEqual([guard["line"] for guard in kernel["extent"]["guards"]], [line_of("return;")])
        self.assertEqual({(one["line"], one["pattern"], bool(one["advice"])) for one in kernel["accesses"]},
                         {(line_of("keys[i]"), "contiguous", False), (line_of("table[key]"), "gather", True),
                          (line_of("pairs[i]"), "interleaved", False), (line_of("out[i]"), "contiguous", False)})
        self.assertRegex(self.text, rf"report_kernels.hpp:{line_of('table[key]')} +load table +gather +Each lane")
        self.assertRegex(self.text, r"Gang, \w+ +1 row of \d+ vectors? of \d+ lanes")

    def test_a_sequential_kernel_with_two_guards_and_a_table(self):
        self.report(INPUT)
        kernel = self.kernels["in_order"]
        self.assertEqual([guard["line"] for guard in kernel["extent"]["guards"]], 2 * [line_of("y >= height")])
        self.assertEqual({(one["object"], one["advice"]) for one in kernel["accesses"]}, {("cells", ""), ("primes", "")})
        self.assertEqual(self.text.count("one thread"), 1)

    @needs_stand_in
    def test_gpu_figures_are_for_the_named_architecture(self):
        whole = self.report(INPUT, "--arch", "sm_86")
        self.assertIsNone(whole.get("no_gpu_figures"))
        plain = self.kernels["reverse_groups"]["cuda"][0]
        self.assertEqual((whole["architecture"], plain["shared_bytes"], plain["occupancy"]), ("sm_86", 1024, 1))
        self.assertGreater(plain["registers"], 0)

    def test_the_rest_is_there_without_nvrtc(self):
        self.report(INPUT, **NO_NVRTC)
        self.assertRegex(self.text, r"(?s)^No GPU figures: .*gather")

    def test_source_stays_text(self):
        self.report(INPUT)
        page = Page(self.folder / "report.html")
        self.assertNotIn("script", page.tags)
        self.assertEqual(page.text.count(MARKUP), 2)
        self.assertIn("__global__", page.text)

    def test_a_file_as_other_systems_save_it(self):
        (self.folder / "saved.json").write_text(Path(INPUT).read_text().replace(str(SOURCE), "saved.hpp"))
        for ending in b"\r\n", b"\r":
            saved = SOURCE.read_bytes().replace(b"\n", ending).replace(b"return;", b"return; /* caf\xe9 */")
            (self.folder / "saved.hpp").write_bytes(b"\xef\xbb\xbf" + saved)
            self.report("saved.json")
            self.assertIn("/* caf\ufffd */", self.text)
            self.assertEqual(self.kernels["look_up<float>"]["listings"][0]["lines"][-1], "}")

    def test_slips_are_named(self):
        self.refuses("sm_9x", "kiln", "report", "--arch", "sm_9x", "--output", "report", INPUT)
        self.refuses("cannot write 'no/such", "kiln", "report", "--output", "no/such", INPUT)
        (self.folder / "own.json").write_text("[{}]")
        self.refuses("would replace its input", "kiln", "report", "--output", "own", "own.json")
        self.refuses("own.json' is not", "kiln", "report", "--output", "report", "own.json")
        self.refuses("report_kernels.hpp' is not", "kiln", "report", "--output", "report", SOURCE)


class LineTables(Case):
    def test_gdb_finds_a_line_in_the_simd_code_of_a_build_without_debug_information(self):
        answer = self.output("gdb", "-batch", "-ex", f"info line report_kernels.hpp:{line_of('table[key]')}", built("libreported.so"))
        self.assertRegex(answer, r"starts at address 0x\w+ <.*look_up")
