# Test doubles that run Kiln's printed GPU source on the host.
#
# To run a kernel, append the line `KILN_SHIM_ENTRY(<entry point>)` to its source, and build that with
#
#   <C++ compiler> <KILN_CUDA_SHIM_FLAGS> -x c++ kernel.cu -x none <the file of kiln_shim> -o kernel.so
#
# where the flags are a list in that property of the target `kiln_shim`. The result exports
#
#   extern "C" void kiln_shim_launch(const unsigned grid[3], const unsigned block[3],
#                                    unsigned dynamic_shared_bytes, void** arguments);
#
# which takes its arguments as cuLaunchKernel does. Any number of host threads may call it at once.

# Shared, so that all kernels of a process use one set of stacks.
add_library(kiln_shim SHARED threads.cpp)
target_include_directories(kiln_shim INTERFACE .)
# A fortified longjmp refuses to change stacks.
target_compile_options(kiln_shim PRIVATE -O2 -U_FORTIFY_SOURCE)
kiln_strict(kiln_shim)

# What is undefined in the printed source, or would fault on a GPU, stops the test with SIGILL.
set(flags -std=c++20 -O1 -shared -fPIC -pipe -w -Wno-psabi -fvisibility=hidden -fno-exceptions
    -ffp-contract=off -fstrict-aliasing -fsanitize=alignment,signed-integer-overflow,shift
    -fsanitize-undefined-trap-on-error "-Wl,-rpath,${CMAKE_CURRENT_BINARY_DIR}")
set(cuda_flags ${flags} -include "${CMAKE_CURRENT_SOURCE_DIR}/cuda_shim.hpp")
set_property(TARGET kiln_shim PROPERTY KILN_CUDA_SHIM_FLAGS ${cuda_flags})

# ShimKernel does all of that from within a test, for either dialect. Metal's address spaces need Clang.
string(JOIN "' '" cuda_command "${CMAKE_CXX_COMPILER}" ${cuda_flags})
string(JOIN "' '" metal_command "${KILN_CLANG}" ${flags} -I "${CMAKE_CURRENT_SOURCE_DIR}/metal")
add_library(kiln_shim_kernel STATIC shim_kernel.cpp)
target_compile_definitions(kiln_shim_kernel PRIVATE
  KILN_CUDA_SHIM_COMMAND="'${cuda_command}'"
  KILN_METAL_SHIM_COMMAND="'${metal_command}'"
  KILN_SHIM_LIBRARY="$<TARGET_FILE:kiln_shim>")
# Optimising <regex> would double the time that this takes to build.
target_compile_options(kiln_shim_kernel PRIVATE -O0)
target_link_libraries(kiln_shim_kernel PUBLIC kiln_shim PRIVATE ${CMAKE_DL_LIBS})
kiln_strict(kiln_shim_kernel)

add_test_program(shim_tests shim_test.cpp)
target_link_libraries(shim_tests PRIVATE kiln_shim_kernel)
gtest_discover_tests(shim_tests)
