find_package(OpenCL REQUIRED)

# `./dev bench` installs each conda-forge package in a folder of its own here.
set(installed_peers "${PROJECT_BINARY_DIR}/peers")
set(modules "${CMAKE_CURRENT_BINARY_DIR}/peers")
add_subdirectory(peers)

add_library(bench_workloads STATIC workloads.cpp ways_in.cpp harness/chart.cpp harness/match.cpp harness/memory.cpp harness/options.cpp
  harness/player.cpp harness/tables.cpp)
add_compute_kernels(bench_workloads SOURCES kernels.hpp)
target_include_directories(bench_workloads PUBLIC .)
add_dependencies(bench_workloads bench_scalar)
kiln_strict(bench_workloads)

add_executable(kiln_bench main.cpp harness/contestants.cpp harness/machine.cpp harness/opencl.cpp)
target_compile_definitions(kiln_bench PRIVATE "BENCH_PEERS=\"${installed_peers}\""
  "BENCH_OPENCL_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/peers/opencl.cl\"")
target_link_libraries(kiln_bench PRIVATE bench_workloads OpenCL::OpenCL ${CMAKE_DL_LIBS})
kiln_strict(kiln_bench)
set_target_properties(bench_workloads kiln_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(gpu_bench gpu_main.cpp)
target_link_libraries(gpu_bench PRIVATE bench_workloads ${CMAKE_DL_LIBS})
kiln_strict(gpu_bench)

add_test(NAME benchmark_results COMMAND kiln_bench --contestant kiln --size small --time 0)
