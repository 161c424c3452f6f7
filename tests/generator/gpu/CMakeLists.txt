# The kernels of these tests are their own registry, so they are a program of their own.
add_test_program(gpu_source_tests on_shim.cpp results_test.cpp text_test.cpp
  "${PROJECT_SOURCE_DIR}/runtime/reduction.cpp")
add_compute_kernels(gpu_source_tests SOURCES kernels.hpp BACKENDS cuda metal)
target_include_directories(gpu_source_tests PRIVATE "${PROJECT_SOURCE_DIR}/runtime")

add_test_program(gpu_printer_tests printer_test.cpp)
target_compile_definitions(gpu_printer_tests PRIVATE
  KILN_REFUSED_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/refused_kernels.hpp"
  KILN_INCLUDE_FOLDER="${PROJECT_SOURCE_DIR}/include")
target_link_libraries(gpu_printer_tests PRIVATE kiln_generator)

foreach(tests IN ITEMS gpu_source_tests gpu_printer_tests)
  # So that the reference fuses no operations.
  target_compile_options(${tests} PRIVATE -ffp-contract=off)
  target_link_libraries(${tests} PRIVATE kiln_shim_kernel)
  gtest_discover_tests(${tests} PROPERTIES ENVIRONMENT "KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
