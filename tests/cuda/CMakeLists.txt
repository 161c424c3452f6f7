add_subdirectory(stand_in)

function(add_cuda_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Kiln::kiln GTest::gmock GTest::gtest_main)
  # Optimising GoogleMock's matchers would take longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  kiln_strict(${name})
endfunction()

add_cuda_test_program(cuda_compiler_tests cache_test.cpp compile_test.cpp launch_config_test.cpp)
add_test(NAME cuda.compiler COMMAND cuda_compiler_tests)

add_cuda_test_program(cuda_device_tests launch_contract_test.cpp)
target_link_libraries(cuda_device_tests PRIVATE stand_in_driver)
add_test(NAME cuda.device COMMAND cuda_device_tests)
set_tests_properties(cuda.device PROPERTIES ENVIRONMENT "${stand_in_environment}")
