#!/usr/bin/env bash
# clangd understands scanned files before the first build.
source "$(dirname "$0")/support.sh"
install_and_move
configure -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

# The line only limits clangd's self-test of its refactorings; the whole file is diagnosed.
check() { clangd-19 --compile-commands-dir=build --check-lines=1 "--check=$scratch/source/$1"; }
for file in kernels.hpp main.cpp; do
  expect 'Compile command from CDB.*-DSTEP=2.*, 0 errors' check $file
done
echo 'KILN_KERNEL void wrong() { kiln::thread_id().w; }' >>source/kernels.hpp
expect_failure "no member named 'w'" check kernels.hpp
expect_none _editor ninja -C build -t commands all
