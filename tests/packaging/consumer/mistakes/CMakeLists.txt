# MISUSE holds the arguments of a call that must fail; each target here must fail to build.
add_executable(Consumer::app ALIAS app)
add_library(headers INTERFACE)
if(MISUSE)
  add_compute_kernels(${MISUSE})
endif()

include_directories(../inner)

function(add_mistake name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL)
  add_compute_kernels(${name} SOURCES ${ARGN})
endfunction()
add_mistake(without_kernels ../inner/constant.hpp)
add_mistake(only_includes umbrella.hpp)
add_mistake(other_layout ../kernels.hpp DEFINES CELL=float)
add_mistake(other_private_layout ../kernels.hpp DEFINES SECRET=float)
add_mistake(other_bit_field ../kernels.hpp DEFINES BITS=4)
add_mistake(other_alternative ../kernels.hpp DEFINES ALTERNATIVE=float)
add_mistake(includes_table ../kernels.hpp DEFINES [[ALSO_INCLUDE="includes_table.kernels.hpp"]])

add_executable(unscanned_launch EXCLUDE_FROM_ALL unscanned_launch.cpp)
target_link_libraries(unscanned_launch Kiln::kiln)

add_marker(first_clash STATIC mark 1)
add_marker(second_clash STATIC mark 2)
add_executable(two_libraries_of_one_name EXCLUDE_FROM_ALL ../downstream/main.cpp)
target_link_libraries(two_libraries_of_one_name first_clash second_clash)
add_mistake(two_of_one_name "${CMAKE_CURRENT_BINARY_DIR}/first_clash.cpp" "${CMAKE_CURRENT_BINARY_DIR}/second_clash.cpp")
