# A toolchain file for Debian's cross compiler, g++-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# With qemu-user, ctest runs the programs on the build machine.
find_program(KILN_QEMU qemu-aarch64)
if(KILN_QEMU)
  # The loader and the C library must be of one build: multiarch's if it is there, else the compiler's.
  set(CMAKE_CROSSCOMPILING_EMULATOR "${KILN_QEMU}")
  if(NOT EXISTS /lib/ld-linux-aarch64.so.1)
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR -L /usr/aarch64-linux-gnu)
  endif()
endif()
