add_subdirectory(stand_in)

function(add_stand_in_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${stand_in_environment})
  set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION KILN_DEVICE=unset:)
endfunction()

add_library(cuda_test_kernels STATIC)
add_compute_kernels(cuda_test_kernels SOURCES kernels.hpp)

add_test_program(cuda_compiler_tests
  broken_driver_test.cpp cache_test.cpp compile_test.cpp launch_config_test.cpp)
target_link_libraries(cuda_compiler_tests PRIVATE Kiln::kiln)
add_test(NAME cuda.compiler COMMAND cuda_compiler_tests)

add_test_program(cuda_device_tests launch_contract_test.cpp memory_test.cpp module_test.cpp)
target_link_libraries(cuda_device_tests PRIVATE cuda_test_kernels stand_in_driver)
add_stand_in_test(cuda.device.stand-in cuda_device_tests)

add_test_program(cuda_fault_tests discovery_test.cpp fault_test.cpp)
target_link_libraries(cuda_fault_tests PRIVATE cuda_test_kernels stand_in_driver)
target_compile_definitions(cuda_fault_tests PRIVATE "KILN_FUTURE_NVRTC=\"$<TARGET_FILE:future_nvrtc>\"")
add_stand_in_test(cuda.faults.stand-in cuda_fault_tests)

add_test_program(cuda_tuning_tests tuning_code_test.cpp tuning_test.cpp)
add_compute_kernels(cuda_tuning_tests SOURCES tuning_kernels.hpp)
target_link_libraries(cuda_tuning_tests PRIVATE stand_in_driver)
add_stand_in_test(cuda.tuning.stand-in cuda_tuning_tests)

add_stand_in_test(cuda.workloads.stand-in gpu_bench --contestant kiln --size small --time 0
  --workload saxpy,grey,jacobi,blur,dot,histogram,transpose,rotation)
set_property(TEST cuda.workloads.stand-in APPEND PROPERTY ENVIRONMENT KILN_CUDA_TUNING=always)

# The library's own objects, with no_toolkit.cpp in place of those that need the toolkit.
get_directory_property(toolkit_sources DIRECTORY "${PROJECT_SOURCE_DIR}/runtime/cuda" DEFINITION toolkit_sources)
list(JOIN toolkit_sources "|" toolkit_sources)
add_test_program(cuda_no_toolkit_tests no_toolkit_test.cpp "${PROJECT_SOURCE_DIR}/runtime/cuda/no_toolkit.cpp"
  "$<FILTER:$<TARGET_OBJECTS:kiln>,EXCLUDE,/cuda/(${toolkit_sources})\\.o$>")
target_include_directories(cuda_no_toolkit_tests PRIVATE $<TARGET_PROPERTY:kiln,INCLUDE_DIRECTORIES>)
find_package(TBB REQUIRED)
target_link_libraries(cuda_no_toolkit_tests PRIVATE TBB::tbb)
add_test(NAME cuda.no-toolkit COMMAND cuda_no_toolkit_tests)

add_conformance_run(cuda-stand-in KILN_DEVICE=cuda KILN_CUDA_TUNING=off ${stand_in_environment})
add_conformance_run(cuda-stand-in-tuned KILN_DEVICE=cuda KILN_CUDA_TUNING=always ${stand_in_environment})
# Not for `./dev sanitize`, which does not build the stand-in.
set_tests_properties(conformance.cuda-stand-in conformance.cuda-stand-in-tuned PROPERTIES LABELS cuda)

add_test_program(cuda_every_kernel_tests every_kernel_test.cpp)
target_link_libraries(cuda_every_kernel_tests PRIVATE conformance_tests)
foreach(architecture IN ITEMS sm_75 sm_90 sm_120)
  add_test(NAME cuda.nvrtc.${architecture} COMMAND cuda_every_kernel_tests --gtest_filter=Nvrtc/*/${architecture})
  set_property(TEST cuda.nvrtc.${architecture} PROPERTY ENVIRONMENT
    "KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
  set_property(TEST cuda.nvrtc.${architecture} PROPERTY FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()

add_subdirectory(bundle)
