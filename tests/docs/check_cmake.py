"""Configures each CMake block of the manual as a project, and builds those that define their own targets.

What a block leaves out is supplied: the project, Kiln, the target `app`, and each file that it names.
"""
import re
import sys

import manual

KERNEL = """#include <kiln/kernel.hpp>
KILN_KERNEL void in_{name}(std::span<int> out) {{ out[kiln::thread_id().x] = 1; }}
"""
FIND = "find_package(Kiln REQUIRED GLOBAL)\n"


def defines_target(code):
    return re.search(r"^add_(executable|library)\(", code, re.MULTILINE)


def complete(code):
    before = ""
    if not re.search(r"^project\(", code, re.MULTILINE):
        before += "cmake_minimum_required(VERSION 3.25)\nproject(Manual CXX)\n"
    if not re.search(r"find_package\(Kiln|FetchContent|add_subdirectory", code):
        before += FIND
    if re.search(r"\(app\b", code) and "add_executable(app" not in code:
        before += "add_executable(app main.cpp)\n"
    return before + code


def check(block, project):
    code = complete(block.code)
    files = {"CMakeLists.txt": code}
    # Embedding is tested in tests/packaging; here the installed Kiln answers for its sources.
    for folder in ["fetched", *re.findall(r"add_subdirectory\(([\w/]+)", code)]:
        files[f"{folder}/CMakeLists.txt"] = FIND
    for name in re.findall(r"(?<=\s)[\w/]+\.[ch]pp", code):
        files[name] = KERNEL.format(name=re.sub(r"\W", "_", name)) + ("int main() {}\n" if name == "main.cpp" else "")
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    return manual.configure(
        project, "-Werror=dev", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
        f"-DFETCHCONTENT_SOURCE_DIR_KILN={project / 'fetched'}") and (not defines_target(block.code) or manual.build(project))


with manual.workshop() as workshop:
    failed = [str(block) for index, block in enumerate(manual.blocks("cmake")) if not check(block, workshop / str(index))]
sys.exit(f"These blocks fail: {', '.join(failed)}" if failed else 0)
