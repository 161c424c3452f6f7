#!/usr/bin/env bash
# Each mistake gets a message that says what to change.
source "$(dirname "$0")/support.sh"
install_and_move

refused() { expect_failure "$1" configure "-DMISUSE=$2"; }
refused 'name the target first' 'SOURCES;../main.cpp'
refused 'is not a target. Call add_executable' 'nothing;SOURCES;../main.cpp'
refused "is an alias. Name the target itself, 'app'" 'Consumer::app;SOURCES;../main.cpp'
refused 'compiles nothing itself' 'headers;SOURCES;../kernels.hpp'
refused 'after SOURCES' 'app;../main.cpp'
refused 'after SOURCES' 'app;SOURCES'
refused 'opencl. is not a back end. Use cpu' 'app;SOURCES;../main.cpp;BACKENDS;opencl'
refused 'BACKENDS is empty' 'app;SOURCES;../main.cpp;BACKENDS'
refused 'BACKEND. is neither a file nor a keyword' 'app;SOURCES;../main.cpp;BACKEND;cpu'
refused 'O3. is not a macro' 'app;SOURCES;../main.cpp;DEFINES;-O3'
refused 'there is no file .*absent.hpp' 'app;SOURCES;absent.hpp'
refused 'inner is a folder' 'app;SOURCES;../inner'
refused 'is a generator expression' 'app;SOURCES;$<1:../main.cpp>'
refused 'already has .*main.cpp, with other BACKENDS' 'app;SOURCES;../main.cpp;BACKENDS;cpu'
touch source/old.cu
refused 'old.cu is not a C\+\+ file' 'app;SOURCES;../old.cu'

configure -DMISUSE=
expect_failure 'hold no kernel; mark a function KILN_KERNEL' build without_kernels
expect_failure 'its includes are not scanned, so list .*kernels.hpp in SOURCES' build only_includes
for target in other_layout other_private_layout other_bit_field other_alternative; do
  expect_failure 'disagree on the layout of parameter .cells' build $target
done
expect_failure 'may not include the table' build includes_table
expect_failure 'add_compute_kernels_on_the_files_that_define_and_launch_it' build unscanned_launch
expect_failure 'two kernels .mark' build two_of_one_name
expect_failure 'multiple definition.*kiln_two_kernels_are_named' build two_libraries_of_one_name

expect_failure 'set KILN_HOST_GENERATOR to the kiln-gen of' configure "-DKILN_HOST_GENERATOR=$(type -P cmake)"
chmod -x kiln/bin/kiln-gen
expect_failure 'does not run here .* needs LLVM 19' configure --fresh
