#!/usr/bin/env bash
# Installs Kiln, moves the installation, and builds a project outside the checkout against it.
# usage: check.sh <Kiln's build folder> <scratch folder> <libraries|rebuilds|misuse> [CMake arguments]
set -euo pipefail
kiln_build=$1 scratch=$2 scenario=$3
shift 3
cmake_arguments=("$@")

rm -rf "$scratch"
mkdir -p "$scratch"
cp -r "$(dirname "$0")/consumer" "$scratch/source"
cd "$scratch"
cmake --install "$kiln_build" --prefix "$scratch/installed" >/dev/null
mv installed moved

configure() { cmake -S source -B build "-DCMAKE_PREFIX_PATH=$scratch/moved" "${cmake_arguments[@]}" "$@"; }
build() { cmake --build build --target "$@"; }
run() { "$(find build -type f -name "$1")"; }

fail() {
  cat log
  echo "FAILED: $1"
  exit 1
}

# expect <pattern> <command...>: the command succeeds, and its output matches.
expect() {
  "${@:2}" >log 2>&1 || fail "${*:2}"
  grep -qE "$1" log || fail "no '$1' from ${*:2}"
}

expect_failure() {
  ! "${@:2}" >log 2>&1 || fail "${*:2} succeeded"
  tr -s ' \n' ' ' <log | grep -E "$1" >/dev/null || fail "no '$1' from ${*:2}"
}

case $scenario in
  libraries)
    configure
    build app uses_libraries
    expect '^42 42$' run app
    expect '^1 2 3 4 5 6 7$' run uses_libraries
    ! ldd "$(find build -type f -name app)" | grep -E '^\s*lib(LLVM|clang|cuda|nvrtc)' || fail "a program needs LLVM or CUDA"
    ;;
  rebuilds)
    configure
    expect Generating build app
    expect . build app
    ! grep -E 'Generating|Building|Linking' log || fail "a second build did something"
    sed -i 's/40/50/' source/inner/constant.hpp
    expect Generating build app
    expect '^52 52$' run app
    sed -i 's/constexpr int/inline int/' source/inner/constant.hpp
    expect_failure 'is mutable' build app
    expect_failure 'is mutable' build app
    sed -i 's/inline int/constexpr int/; s/50/60/' source/inner/constant.hpp
    expect Generating build app
    expect '^62 62$' run app
    ;;
  misuse)
    expect_failure 'is not a target' configure -DMISUSE='nothing;SOURCES;main.cpp'
    expect_failure 'opencl.* is not a back end' configure -DMISUSE='app;SOURCES;main.cpp;BACKENDS;opencl'
    expect_failure 'there is no file .*absent.hpp' configure -DMISUSE='app;SOURCES;absent.hpp'
    expect_failure 'after SOURCES' configure -DMISUSE='app;main.cpp'
    configure -DMISUSE=
    expect_failure 'hold no kernel' build without_kernels
    expect_failure 'disagree on the layout of parameter .cells' build other_layout
    expect_failure 'disagree on the layout of parameter .cells' build other_private_layout
    expect_failure 'disagree on the layout of parameter .cells' build other_bit_field
    expect_failure 'disagree on the layout of parameter .cells' build other_alternative
    expect_failure 'may not include the table' build includes_table
    expect_failure 'two kernels .mark' build two_of_one_name
    expect_failure 'multiple definition.*kiln_two_kernels_are_named' build two_libraries_of_one_name
    ;;
esac
