#!/usr/bin/env bash
# A build does what an edit calls for and no more, and a failure does not stick.
source "$(dirname "$0")/support.sh"
install_and_move
configure
expect Generating build app
expect_none 'Generating|Building|Linking' build app
configure
expect_none 'Generating|Building|Linking' build app
sed -i 's/40/50/' source/inner/constant.hpp
expect Generating build app
expect '^52 52$' run app
sed -i 's/constexpr int/inline int/' source/inner/constant.hpp
expect_failure 'is mutable' build app
expect_failure 'is mutable' build app
sed -i 's/inline int/constexpr int/; s/50/60/' source/inner/constant.hpp
expect Generating build app
expect '^62 62$' run app
expect 'store cells interleaved.*report.html' build app_kernel_report
