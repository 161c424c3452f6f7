# The target gpu-bundle: a folder that runs the GPU checks on a machine with no compiler and no network.
set(bundle "${PROJECT_BINARY_DIR}/gpu-bundle")
set(only_here COMPONENT gpu-bundle EXCLUDE_FROM_ALL)

add_custom_target(gpu-bundle
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${bundle}"
  COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --config $<CONFIG> --component gpu-bundle
          --prefix "${bundle}" --strip
  COMMAND "${CMAKE_COMMAND}" "-DBUNDLE=${bundle}" -P "${CMAKE_CURRENT_SOURCE_DIR}/check_size.cmake"
  VERBATIM)

# Installing drops each program's run path, and with it the stand-in driver.
function(add_to_bundle folder)
  install(TARGETS ${ARGN} RUNTIME_DEPENDENCY_SET bundled_libraries DESTINATION ${folder} ${only_here})
  add_dependencies(gpu-bundle ${ARGN})
endfunction()

function(add_programs_to_bundle folder directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    # MPI needs its own installation, and not only its library.
    if(type STREQUAL "EXECUTABLE" AND NOT libraries MATCHES "MPI::")
      add_to_bundle(${folder} ${target})
    endif()
  endforeach()
endfunction()

add_to_bundle(lib kiln)
add_to_bundle(tests conformance cuda_compiler_tests cuda_device_tests)
add_programs_to_bundle(samples "${PROJECT_SOURCE_DIR}/samples")

add_to_bundle(benchmarks gpu_bench)
add_to_bundle(benchmarks/peers bench_scalar)
add_dependencies(gpu-bundle bench_gpu_peers)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(launch_costs EXCLUDE_FROM_ALL launch_costs.cpp)
  target_link_libraries(launch_costs PRIVATE cuda_test_kernels benchmark::benchmark ${CMAKE_DL_LIBS})
  target_include_directories(launch_costs SYSTEM PRIVATE "${KILN_CUDA_INCLUDE_DIR}")
  kiln_strict(launch_costs)
  add_to_bundle(benchmarks launch_costs)
endif()

# The driver is the other machine's, as are the C and C++ libraries, which must match its loader.
install(RUNTIME_DEPENDENCY_SET bundled_libraries DESTINATION lib ${only_here}
  PRE_EXCLUDE_REGEXES "^libcuda\\." "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.")
install(PROGRAMS run DESTINATION . ${only_here})
