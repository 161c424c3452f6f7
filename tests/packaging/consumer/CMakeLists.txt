cmake_minimum_required(VERSION 3.20)
project(Consumer CXX)
if(KILN_URL)
  include(FetchContent)
  FetchContent_Declare(Kiln GIT_REPOSITORY "${KILN_URL}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(Kiln)
elseif(KILN_CHECKOUT)
  add_subdirectory("${KILN_CHECKOUT}" kiln)
else()
  find_package(Kiln REQUIRED)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

add_executable(app main.cpp)
target_include_directories(app PRIVATE inner)
add_compute_kernels(app SOURCES kernels.hpp main.cpp)
# Flags count wherever they are set.
target_compile_definitions(app PRIVATE $<$<COMPILE_LANGUAGE:CXX>:STEP=2>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS MORE=1)

add_subdirectory(libraries)
if(DEFINED MISUSE)
  add_subdirectory(mistakes)
endif()

# Names that a project may well have are its own.
foreach(name IN ITEMS app_editor app_kernels app_report)
  add_custom_target(${name})
endforeach()
