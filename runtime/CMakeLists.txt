find_package(TBB REQUIRED)
find_package(Boost 1.81 REQUIRED)

# Shared, so that a program and its libraries have one set of devices, threads and caches.
add_library(kiln SHARED
  buffer.cpp
  call.cpp
  device.cpp
  environment.cpp
  fork.cpp
  host_driver.cpp
  host_queue.cpp
  item_walk.cpp
  managed_kernel.cpp
  outcome.cpp
  pack_by_name.cpp
  rank.cpp
  reduction.cpp
  registry.cpp
  stream.cpp
  check/checked_launch.cpp
  check/checker.cpp
  check/history.cpp
  check/objects.cpp
  check/setting.cpp
  check/timeline.cpp
  cpu/arena.cpp
  cpu/cpu_driver.cpp
  cpu/kernel_arguments.cpp
  cpu/processor.cpp
  cpu/rank_share.cpp
  cpu/runner.cpp
  cpu/settings.cpp
  cpu/team.cpp
  reference/fibers.cpp
  reference/group.cpp
  reference/reference_driver.cpp
  trace/event_log.cpp
  trace/shared_file.cpp
  trace/trace.cpp)
add_library(Kiln::kiln ALIAS kiln)
set_target_properties(kiln PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden)
target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
# Generated code calls SLEEF's vector math. Its threads must not outlive the library, hence nodelete.
target_link_libraries(kiln PRIVATE TBB::tbb Boost::headers INTERFACE Kiln::sleef)
target_link_options(kiln PRIVATE LINKER:-z,nodelete)
kiln_strict(kiln)
# ThreadSanitizer cannot see into oneTBB's library, so it must not watch the half that is in headers.
set_source_files_properties(cpu/arena.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)

add_subdirectory(cuda)

# For the trace, and for profilers. Both are headers alone.
find_package(nlohmann_json 3.4 REQUIRED)
target_link_libraries(kiln PRIVATE nlohmann_json::nlohmann_json)
if(KILN_HAS_CUDA AND EXISTS "${KILN_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h")
  target_sources(kiln PRIVATE trace/nvtx.cpp)
else()
  target_sources(kiln PRIVATE trace/no_nvtx.cpp)
endif()
