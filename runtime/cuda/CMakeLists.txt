# The toolkit gives headers alone: the driver and NVRTC are loaded at run time, so programs start without.
option(KILN_WITH_CUDA "Build the CUDA runtime, if the CUDA Toolkit's headers are found" ON)
find_path(KILN_CUDA_INCLUDE_DIR cuda_occupancy.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include
  DOC "The CUDA Toolkit's headers")

set(KILN_HAS_CUDA OFF CACHE INTERNAL "")
if(KILN_WITH_CUDA AND EXISTS "${KILN_CUDA_INCLUDE_DIR}/nvrtc.h" AND EXISTS "${KILN_CUDA_INCLUDE_DIR}/cuda.h")
  file(STRINGS "${KILN_CUDA_INCLUDE_DIR}/cuda.h" is_recent REGEX "^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]$")
  if(is_recent)
    set(KILN_HAS_CUDA ON CACHE INTERNAL "")
  endif()
endif()

target_sources(kiln PRIVATE architecture.cpp hints.cpp launch_config.cpp limits.cpp)
if(NOT KILN_HAS_CUDA)
  message(STATUS "Kiln: building without the CUDA runtime, which needs the headers of CUDA Toolkit 12 or later")
  target_sources(kiln PRIVATE no_toolkit.cpp)
  return()
endif()

find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(KILN_XXHASH_LIBRARY xxhash REQUIRED)
find_library(KILN_NVRTC_LIBRARY nvrtc HINTS "${KILN_CUDA_INCLUDE_DIR}/.." PATH_SUFFIXES lib64 lib REQUIRED)
cmake_path(GET KILN_NVRTC_LIBRARY PARENT_PATH cuda_library_dir)

set(toolkit_sources
  api.cpp
  cache.cpp
  cache_entry.cpp
  cache_folder.cpp
  compile.cpp
  compile_ahead.cpp
  constants.cpp
  context.cpp
  copy.cpp
  create_enhanced.cpp
  cubin.cpp
  failure_log.cpp
  find_images.cpp
  find_nvrtc.cpp
  geometry.cpp
  gpu.cpp
  gpu_queue.cpp
  gpus.cpp
  image_file.cpp
  launch.cpp
  module.cpp
  nvrtc.cpp
  occupancy.cpp
  pinned.cpp
  program.cpp
  publish.cpp
  residence.cpp
  shared_library.cpp
  staging.cpp
  supplier.cpp
  usage.cpp)
target_sources(kiln PRIVATE ${toolkit_sources})
target_include_directories(kiln SYSTEM PRIVATE "${KILN_CUDA_INCLUDE_DIR}" "${KILN_XXHASH_INCLUDE_DIR}")
target_link_libraries(kiln PRIVATE "${KILN_XXHASH_LIBRARY}" ${CMAKE_DL_LIBS})
set_source_files_properties(find_nvrtc.cpp TARGET_DIRECTORY kiln PROPERTIES
  COMPILE_DEFINITIONS "KILN_CUDA_LIBRARY_DIR=\"${cuda_library_dir}\"")
