"""The code blocks of README.md and docs/, and an installed Kiln to build them against."""
import contextlib
import dataclasses
import pathlib
import re
import subprocess
import sys
import tempfile
import textwrap

ROOT = pathlib.Path(__file__).resolve().parents[2]
FENCED = r"^[ ]*```(?P<language>\S*)\n(?P<code>.*?)^[ ]*```$"
HIDDEN = r"<!-- (?P<hidden_language>cpp|cmake):(?P<hidden_code>.*?)-->"
UNCHECKED = {"cuda", "metal", "sh", "console", "text", "json", ""}


@dataclasses.dataclass
class Block:
    page: pathlib.Path
    line: int
    code: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks(wanted):
    """Those in one language, in reading order. `<!-- cpp: code -->` is a block that readers do not see."""
    found = []
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        for match in re.finditer(f"{FENCED}|{HIDDEN}", text, re.MULTILINE | re.DOTALL):
            part = "code" if match["code"] is not None else "hidden_code"
            language = match["language"] or match["hidden_language"] or ""
            block = Block(page, text.count("\n", 0, match.start(part)) + 1, textwrap.dedent(match[part]))
            if language == wanted:
                found.append(block)
            elif language not in UNCHECKED | {"cpp", "cmake"}:
                sys.exit(f"{block}: '{language}' would go unchecked; write cpp or cmake, or add it to UNCHECKED")
    if not found:
        sys.exit(f"The manual has no {wanted} block")
    return found


def cmake(*arguments):
    """Prints only on failure."""
    result = subprocess.run(["cmake", *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True)
    if result.returncode != 0:
        print(result.stdout)
    return result.returncode == 0


@contextlib.contextmanager
def workshop():
    """A temporary folder, with the build that the command line names installed in its `prefix`."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        if not cmake("--install", sys.argv[1], "--prefix", folder / "prefix"):
            sys.exit("Kiln does not install")
        yield folder


def configure(project, *arguments):
    """For a project that lies directly in a workshop."""
    return cmake("-S", project, "-B", project / "build", "-G", "Ninja",
                 f"-DCMAKE_PREFIX_PATH={project.parent / 'prefix'}", *arguments)


def build(project):
    return cmake("--build", project / "build", "--parallel", 1, "--", "-k0")
