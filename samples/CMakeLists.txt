add_library(sample_support STATIC support/image.cpp)
target_include_directories(sample_support PUBLIC support)
target_link_libraries(sample_support PRIVATE stb)
kiln_strict(sample_support)

# Each sample checks its own result, and so is a test too.
function(add_sample name)
  add_executable(${name} ${name}.cpp)
  add_compute_kernels(${name} SOURCES ${name}.cpp)
  target_link_libraries(${name} PRIVATE sample_support)
  kiln_strict(${name})
  add_test(NAME sample.${name} COMMAND ${name} ${ARGN})
endfunction()

add_sample(01_saxpy)              # One kernel, one launch.
add_sample(02_mandelbrot)         # Two dimensions, and every device.
add_sample(03_blur)               # Views and structs. Blurs a picture of your own.
add_sample(04_nbody)              # Buffers that stay on the device, and a Sum.
add_sample(05_compaction)         # Groups: a prefix sum.
add_sample(06_lattice_boltzmann)  # Aggregates of views, and constant tables.
add_sample(07_ray_tracer)         # GLM, <optional> and <random>.
