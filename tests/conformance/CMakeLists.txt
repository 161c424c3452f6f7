find_package(Eigen3 REQUIRED NO_MODULE)

set(sources
  atomics_test.cpp
  control_flow_test.cpp
  extent_test.cpp
  failures_test.cpp
  groups_test.cpp
  images_test.cpp
  math_test.cpp
  memory_test.cpp
  other_libraries_test.cpp
  parameters_test.cpp
  prepared_test.cpp
  standard_library_test.cpp
  streams_test.cpp)
add_library(conformance_tests OBJECT ${sources})
add_compute_kernels(conformance_tests SOURCES ${sources})
target_link_libraries(conformance_tests PUBLIC GTest::gtest PRIVATE Eigen3::Eigen)
target_compile_options(conformance_tests PRIVATE -UNDEBUG -O1)
kiln_strict(conformance_tests)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  set_source_files_properties(parameters_test.cpp PROPERTIES COMPILE_DEFINITIONS COMPILER_LACKS_FLOAT16)
endif()

add_executable(conformance main.cpp)
target_link_libraries(conformance PRIVATE conformance_tests)
kiln_strict(conformance)

function(add_conformance_run name)
  add_test(NAME conformance.${name} COMMAND conformance --gtest_brief=1)
  set_tests_properties(conformance.${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_RETURN_CODE 77 LABELS runtime)
endfunction()

add_conformance_run(reference KILN_DEVICE=reference)
foreach(instruction_set IN ITEMS baseline avx2 avx512)
  add_conformance_run(${instruction_set} KILN_DEVICE=cpu KILN_CPU_ISA=${instruction_set})
endforeach()
add_conformance_run(checked KILN_DEVICE=cpu KILN_CHECK=1)
add_conformance_run(five_threads KILN_DEVICE=cpu KILN_THREADS=5)
add_conformance_run(past_the_cache KILN_DEVICE=cpu KILN_CPU_CACHE_MIB=0)
