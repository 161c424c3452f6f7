#!/usr/bin/env bash
# Kernels in every kind of library are found by name, also once the libraries are installed.
source "$(dirname "$0")/support.sh"
install_and_move
configure
expect_app_works
expect_libraries_work

cmake --install build --component markers --prefix "$scratch/markers" \
  --config "$(sed -nE 's/^CMAKE_(DEFAULT_)?BUILD_TYPE:.*=//p' build/CMakeCache.txt)"
project=source/downstream folder=downstream
configure "-DMARKERS=$scratch/markers"
build downstream
expect '^3$' run downstream
