"""Puts the manual's C++ through the generator and the compiler. Errors name the page and its line.

A block with a `main` is a program of its own. Any other is a fragment: its declarations go into a namespace
and its statements into a function, where both see context.hpp and the page's earlier fragments.
"""
import itertools
import pathlib
import re
import sys

import manual

HERE = pathlib.Path(__file__).resolve().parent
DECLARATION = re.compile(
    r"\s*(#|KILN_|(template|struct|class|enum|union|namespace|inline|static|static_assert|constexpr|using)\b"
    r"|(?!(else|return|do)\b)[\w:]+(<.*>)?[&*]* \w+\(.*(\)( noexcept)? \{.*|,)$)")

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(Manual CXX)
find_package(Kiln REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
link_libraries(Eigen3::Eigen)
add_compile_options(-Wall -Wextra -Werror -Wno-unused -Wno-unused-parameter)
add_library(app OBJECT fragments.cpp table_readers.cpp)
add_compute_kernels(app SOURCES fragments.cpp)
file(GLOB programs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" program_*.cpp)
foreach(program IN LISTS programs)
  add_executable(${program}.out ${program})
  add_compute_kernels(${program}.out SOURCES ${program})
endforeach()
"""


def located(block, offset, code):
    return f'#line {block.line + offset} "{block.page}"\n{code}\n'


def split(block):
    """The includes, the declarations and the statements of a fragment."""
    parts = {"includes": "", "declarations": "", "statements": ""}
    depth, kind = 0, None
    for offset, line in enumerate(block.code.splitlines()):
        # A C++ compiler can check a CUDA launch's arguments, but not its configuration.
        code = re.sub(r"<<<.*>>>", "", line)
        bare = re.sub(r'"(\\.|[^"\\])*"|//.*', "", code).strip()
        if kind is None and bare:
            kind = ("includes" if bare.startswith("#include") else
                    "declarations" if DECLARATION.match(bare) else "statements")
        if kind is not None:
            parts[kind] += located(block, offset, code)
        depth += sum(map(bare.count, "({")) - sum(map(bare.count, ")}"))
        if depth == 0 and (bare.startswith("#") or bare.endswith((";", "}"))):
            kind = None
    return parts.values()


def translation_unit(fragments):
    top, text = "", ""
    for index, (_, of_page) in enumerate(itertools.groupby(fragments, lambda block: block.page)):
        includes, declarations, statements = zip(*map(split, of_page))
        top += "".join(includes)
        # Nested, so that a fragment may both use and redefine what came before.
        closing = "}" * len(includes)
        text += "".join(f"namespace page{index} {{\n{part}" for part in declarations)
        text += "void statements() " + "".join(f"{{\n{part}" for part in statements) + closing * 2 + "\n"
    return top + text


def main():
    programs, table_readers, fragments = [], [], []
    for block in manual.blocks("cpp"):
        # A scanned file may not include the table that is generated from it.
        (programs if re.search(r"^int main\(", block.code, re.MULTILINE) else
         table_readers if ".kernels.hpp" in block.code else fragments).append(block)

    with manual.workshop() as folder:
        project = folder / "project"
        project.mkdir()
        files = {f"program_{index}.cpp": located(block, 0, block.code) for index, block in enumerate(programs)}
        files["fragments.cpp"] = (HERE / "context.hpp").read_text() + translation_unit(fragments)
        files["table_readers.cpp"] = translation_unit(table_readers)
        files["CMakeLists.txt"] = PROJECT
        for name, text in files.items():
            (project / name).write_text(text, encoding="utf-8")
        return manual.configure(project) and manual.build(project)


sys.exit(0 if main() else 1)
