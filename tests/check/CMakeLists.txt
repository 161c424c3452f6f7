add_test_program(check_test accesses_test.cpp races_test.cpp launches_test.cpp)
add_compute_kernels(check_test SOURCES kernels.hpp BACKENDS cpu)
target_include_directories(check_test PRIVATE ../conformance)
target_compile_options(check_test PRIVATE -UNDEBUG)
# GCC warns that ThreadSanitizer ignores fences, which here never run as it compiled them.
target_compile_options(check_test PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
set_target_properties(check_test PROPERTIES UNITY_BUILD ON)

add_test(NAME check COMMAND check_test --gtest_brief=1)
set_tests_properties(check PROPERTIES ENVIRONMENT KILN_CHECK=1 ENVIRONMENT_MODIFICATION KILN_DEVICE=unset:
  LABELS runtime)

add_executable(check_cost cost.cpp)
add_compute_kernels(check_cost SOURCES cost.cpp BACKENDS cpu)
kiln_strict(check_cost)
