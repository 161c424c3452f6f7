# A program runs on the stand-in driver when it has the variables in `stand_in_environment`.
set(folder "${CMAKE_CURRENT_BINARY_DIR}/recordings")
set(build_script "${CMAKE_CURRENT_BINARY_DIR}/build-for-host")

add_library(stand_in_common INTERFACE)
target_include_directories(stand_in_common SYSTEM INTERFACE "${KILN_CUDA_INCLUDE_DIR}")
target_compile_definitions(stand_in_common INTERFACE
  "KILN_STAND_IN_FOLDER=\"${folder}\"" "KILN_STAND_IN_BUILD_SCRIPT=\"${build_script}\"")

get_target_property(shim_flags kiln_shim KILN_CUDA_SHIM_FLAGS)
get_target_property(shim_dir kiln_shim SOURCE_DIR)
list(JOIN shim_flags "' '" shim_flags)
file(GENERATE OUTPUT "${build_script}.in" CONTENT
  "exec '${CMAKE_CXX_COMPILER}' '${shim_flags}' \"$1\" '$<TARGET_FILE:kiln_shim>' -o \"$2\"\n")
add_custom_command(OUTPUT "${build_script}"
  COMMAND "${CMAKE_COMMAND}" -E copy "${build_script}.in" "${build_script}"
  DEPENDS "${build_script}.in" "${shim_dir}/cuda_shim.hpp" kiln_shim
  VERBATIM)

add_library(stand_in_driver SHARED
  devices.cpp
  entry_points.cpp
  host_build.cpp
  launch.cpp
  machine.cpp
  memory.cpp
  modules.cpp
  streams.cpp
  "${build_script}")
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(stand_in_driver PUBLIC stand_in_common PRIVATE ${CMAKE_DL_LIBS})

add_library(recording_nvrtc MODULE recording_nvrtc.cpp)
target_link_libraries(recording_nvrtc PRIVATE stand_in_common "${KILN_NVRTC_LIBRARY}" ${CMAKE_DL_LIBS})

add_library(future_nvrtc MODULE future_nvrtc.cpp)
target_link_libraries(future_nvrtc PRIVATE stand_in_common)

add_dependencies(stand_in_driver recording_nvrtc future_nvrtc)
foreach(target stand_in_driver recording_nvrtc future_nvrtc)
  target_compile_options(${target} PRIVATE -O1)
  kiln_strict(${target})
endforeach()

set(stand_in_environment
  "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in_driver>"
  "KILN_NVRTC=$<TARGET_FILE:recording_nvrtc>"
  "KILN_CACHE_DIR=${folder}/cache"
  PARENT_SCOPE)
