find_package(GTest REQUIRED)

add_subdirectory(shim)
if(KILN_HAS_CUDA)
  add_subdirectory(cuda)
endif()
