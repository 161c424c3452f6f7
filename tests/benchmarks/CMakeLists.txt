find_package(OpenCL REQUIRED)

# `./dev bench` installs each conda-forge package in a folder of its own here.
set(installed_peers "${PROJECT_BINARY_DIR}/peers")
set(modules "${CMAKE_CURRENT_BINARY_DIR}/peers")
add_subdirectory(peers)

add_executable(kiln_bench main.cpp ways_in.cpp workloads.cpp harness/contestants.cpp harness/machine.cpp
  harness/match.cpp harness/memory.cpp harness/opencl.cpp harness/options.cpp harness/player.cpp
  harness/tables.cpp)
add_compute_kernels(kiln_bench SOURCES kernels.hpp BACKENDS cpu)
kiln_strict(kiln_bench)
set_target_properties(kiln_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(kiln_bench PRIVATE .)
target_compile_definitions(kiln_bench PRIVATE "BENCH_PEERS=\"${installed_peers}\"" "BENCH_MODULES=\"${modules}\""
  "BENCH_OPENCL_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/peers/opencl.cl\"")
target_link_libraries(kiln_bench PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_dependencies(kiln_bench bench_scalar)

add_test(NAME benchmark_results COMMAND kiln_bench --contestant kiln --size small --time 0)
