#!/usr/bin/env bash
# Kiln builds within another project, and leaves that project's settings, tests and packages alone.
source "$(dirname "$0")/support.sh"
configure '-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror'
expect_app_works
expect_libraries_work
expect '^CMAKE_BUILD_TYPE:STRING=$' cat build/CMakeCache.txt
expect_none 'conformance|saxpy|package' build help
