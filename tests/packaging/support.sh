# Sourced by each check, whose arguments are Kiln's build folder and then the consumer's CMake arguments.
# Leaves the check in a folder outside the checkout, with a copy of the consumer in `source`.
set -euo pipefail
kiln_source=$(realpath "$(dirname "$0")/../..") kiln_build=$(realpath "$1")
cmake_arguments=("${@:2}")

scratch=$(mktemp --directory --tmpdir 'kiln with spaces.XXXXXX')
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$kiln_source/tests/packaging/consumer" source
project=source folder=build

install_and_move() {
  cmake --install "$kiln_build" --prefix "$scratch/installed" >/dev/null
  mv installed kiln
}

configure() { cmake -S "$project" -B "$folder" "-DCMAKE_PREFIX_PATH=$scratch/kiln" "${cmake_arguments[@]}" "$@"; }
build() { cmake --build "$folder" --target "$@"; }
program() { find "$folder" -type f -name "$1"; }
run() { "$(program "$1")"; }

fail() {
  cat log
  echo "FAILED: $1"
  exit 1
}

# CMake wraps its messages.
has_printed() { grep -qE "$1" log || tr -s ' \n' ' ' <log | grep -E "$1" >/dev/null; }

# expect <pattern> <command...>: the command succeeds, and its output matches.
expect() {
  "${@:2}" >log 2>&1 || fail "${*:2}"
  has_printed "$1" || fail "no '$1' from ${*:2}"
}

expect_failure() {
  ! "${@:2}" >log 2>&1 || fail "${*:2} succeeded"
  has_printed "$1" || fail "no '$1' from ${*:2}"
}

expect_none() {
  expect . "${@:2}"
  ! has_printed "$1" || fail "'$1' from ${*:2}"
}

expect_app_works() {
  build app
  expect '^42 42$' run app
  expect_none '\slib(LLVM|clang|cuda|nvrtc)' ldd "$(program app)"
}

expect_libraries_work() {
  build uses_libraries
  expect '^1 2 3 4 5 6 7$' run uses_libraries
}
