find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(TBB REQUIRED)

add_library(host_test_kernels STATIC)
add_compute_kernels(host_test_kernels SOURCES kernels.hpp BACKENDS cpu)

add_library(host_loops STATIC loops.cpp)
target_include_directories(host_loops PUBLIC . PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(host_loops PRIVATE OpenMP::OpenMP_CXX TBB::tbb)
# As in the runtime, the loops' own workings are hidden from ThreadSanitizer, and their bodies are not.
target_compile_options(host_loops PRIVATE -fno-sanitize=thread)
kiln_strict(host_loops)

add_test_program(host_threads_test host_threads_test.cpp)
target_include_directories(host_threads_test PRIVATE ../conformance)
target_link_libraries(host_threads_test PRIVATE host_test_kernels host_loops)

function(add_host_threads_run name)
  add_test(NAME host-threads.${name} COMMAND host_threads_test --gtest_brief=1)
  set_tests_properties(host-threads.${name} PROPERTIES ENVIRONMENT "KILN_DEVICE=cpu;${ARGN}" LABELS runtime
    FAIL_REGULAR_EXPRESSION "ASan is ignoring")
endfunction()
add_host_threads_run(callers-arena)
add_host_threads_run(own-arena KILN_THREADS=5)
add_host_threads_run(checked KILN_CHECK=1)
add_host_threads_run(reference KILN_DEVICE=reference)

if(KILN_SANITIZE)
  # What `./dev sanitize` builds: the programs of the tests with the label `runtime`.
  add_custom_target(sanitized_tests)
  add_dependencies(sanitized_tests check_test conformance host_threads_test runtime_tests)
else()
  add_test_program(footprint_test footprint_test.cpp)
  target_link_libraries(footprint_test PRIVATE host_test_kernels)
  target_compile_options(footprint_test PRIVATE -O1)
  add_test(NAME footprint COMMAND footprint_test --gtest_brief=1)
  set_tests_properties(footprint PROPERTIES ENVIRONMENT KILN_CHECK=0)
endif()
