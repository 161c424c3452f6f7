# Each library gets a file of its own, with a kernel that writes its number.
function(add_marker name type kernel number)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/marker.cpp.in" ${name}.cpp @ONLY)
  add_library(${name} ${type} EXCLUDE_FROM_ALL)
  add_compute_kernels(${name} SOURCES "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp" BACKENDS cpu)
endfunction()

add_marker(archive STATIC in_archive 1)
add_marker(shared SHARED in_shared 2)
add_marker(objects OBJECT in_objects 3)
add_marker(plugin MODULE in_plugin 4)
add_marker(first_twin SHARED mark 5)
add_marker(second_twin SHARED mark 6)

add_executable(uses_libraries main.cpp)
target_link_libraries(uses_libraries archive shared objects first_twin second_twin ${CMAKE_DL_LIBS})
target_compile_definitions(uses_libraries PRIVATE PLUGIN="$<TARGET_FILE:plugin>")
add_dependencies(uses_libraries plugin)

# For the project in ../downstream.
install(TARGETS archive shared EXPORT Markers COMPONENT markers EXCLUDE_FROM_ALL)
install(EXPORT Markers NAMESPACE Markers:: DESTINATION cmake COMPONENT markers EXCLUDE_FROM_ALL)
