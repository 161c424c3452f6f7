cmake_minimum_required(VERSION 3.25)
project(Kiln VERSION 0.1.0 LANGUAGES C CXX)

option(KILN_BUILD_TESTS "Build the tests and samples" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Kiln_Runtime)

# Holds a target to the project's warnings. They are errors only in Kiln's own build, so that a newer
# compiler does not break a project that embeds it.
function(kiln_strict target)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${Kiln_IS_TOP_LEVEL})
endfunction()

include(cmake/Dependencies.cmake)
_kiln_import_dependencies(problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()

if(NOT TARGET Kiln::kiln-gen)
  add_subdirectory(generator)
endif()
# After the generator, which is a build tool and lives on LLVM's uninstrumented libraries.
set(KILN_SANITIZE "" CACHE STRING "Sanitizers for the runtime, the samples and the tests, as for -fsanitize=")
if(KILN_SANITIZE)
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()
add_subdirectory(runtime)
include(cmake/AddComputeKernels.cmake)
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(KILN_BUILD_TESTS)
  enable_testing()
  if(TARGET kiln-gen)
    add_subdirectory(samples)
    add_subdirectory(tests)
  else()
    # The other tests run the generator's parts, or compilers.
    find_package(GTest REQUIRED)
    add_subdirectory(tests/conformance)
  endif()
endif()
