find_package(GTest REQUIRED)

add_subdirectory(conformance)
add_subdirectory(benchmarks)
add_subdirectory(shim)
add_subdirectory(generator/gpu)
if(KILN_HAS_CUDA)
  add_subdirectory(cuda)
endif()
