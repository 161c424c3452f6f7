# What a project with kernels needs beside the runtime, whether Kiln is installed or embedded.
include_guard(GLOBAL)

set(KILN_HOST_GENERATOR "" CACHE FILEPATH "A kiln-gen that runs on the build machine, in place of Kiln's own")

# Sets `problem` to why a generator cannot serve, or to nothing.
function(_kiln_try_generator path problem)
  execute_process(COMMAND "${path}" --version RESULT_VARIABLE status
                  OUTPUT_VARIABLE printed ERROR_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${problem} "" PARENT_SCOPE)
  if(NOT status EQUAL 0)
    string(CONCAT text "Kiln's generator, ${path}, does not run here (${status}: ${printed}). It must be built for "
                       "this machine, and needs LLVM 19: on Debian, libclang-cpp19 and libclang-common-19-dev.")
    set(${problem} "${text}" PARENT_SCOPE)
  elseif(NOT printed STREQUAL "kiln-gen ${Kiln_VERSION}")
    set(${problem} "${path} is '${printed}'; set KILN_HOST_GENERATOR to the kiln-gen of Kiln ${Kiln_VERSION}."
        PARENT_SCOPE)
  endif()
endfunction()

# Defines Kiln::sleef, and Kiln::kiln-gen where Kiln's own cannot or should not run. Sets `result` to what
# is missing, or to nothing.
function(_kiln_import_dependencies result)
  set(${result} "" PARENT_SCOPE)
  find_library(KILN_SLEEF_LIBRARY sleef DOC "SLEEF, whose vector math generated code calls")
  if(NOT KILN_SLEEF_LIBRARY)
    set(${result} "Kiln needs SLEEF: install libsleef-dev, or set KILN_SLEEF_LIBRARY." PARENT_SCOPE)
    return()
  endif()
  if(NOT TARGET Kiln::sleef)
    add_library(Kiln::sleef UNKNOWN IMPORTED GLOBAL)
    set_target_properties(Kiln::sleef PROPERTIES IMPORTED_LOCATION "${KILN_SLEEF_LIBRARY}")
  endif()

  if(TARGET Kiln::kiln-gen OR NOT (CMAKE_CROSSCOMPILING OR KILN_HOST_GENERATOR))
    return()
  endif()
  if(KILN_HOST_GENERATOR)
    set(_kiln_generator "${KILN_HOST_GENERATOR}")
  endif()
  # CMAKE_PREFIX_PATH leads to the target's programs.
  find_program(_kiln_generator kiln-gen NO_CACHE NO_PACKAGE_ROOT_PATH NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH
               NO_CMAKE_FIND_ROOT_PATH)
  if(NOT _kiln_generator)
    set(${result} "To cross-compile, install Kiln for this machine too, and set KILN_HOST_GENERATOR to its kiln-gen."
        PARENT_SCOPE)
    return()
  endif()
  _kiln_try_generator("${_kiln_generator}" problem)
  set(${result} "${problem}" PARENT_SCOPE)
  add_executable(Kiln::kiln-gen IMPORTED GLOBAL)
  set_target_properties(Kiln::kiln-gen PROPERTIES IMPORTED_LOCATION "${_kiln_generator}")
endfunction()
