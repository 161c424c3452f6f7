#!/usr/bin/env bash
# What the generator writes, and the program, do not depend on the build folder or the time.
source "$(dirname "$0")/support.sh"
install_and_move
for folder in build 'another/deeper build'; do
  configure -DCMAKE_BUILD_TYPE=Release
  build app
done

# The dependency files and the flags name the folder for the build tool and the generator alone.
expect 'main.1.o are identical' \
  diff --recursive --report-identical-files --exclude='*.d' --exclude='*.flags' {build,"$folder"}/app.kernels
expect identical diff --report-identical-files {build,"$folder"}/app
