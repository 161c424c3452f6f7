find_package(TBB REQUIRED)

add_test_program(runtime_tests
  buffer_test.cpp by_name_test.cpp cpu_invoker_test.cpp cpu_test.cpp process_test.cpp registry_test.cpp)
add_compute_kernels(runtime_tests SOURCES kernels.hpp)
target_link_libraries(runtime_tests PRIVATE host_loops TBB::tbb)
target_include_directories(runtime_tests PRIVATE ../conformance)
set_target_properties(runtime_tests PROPERTIES UNITY_BUILD ON)
gtest_discover_tests(runtime_tests PROPERTIES LABELS runtime)
