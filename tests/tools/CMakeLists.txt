# These tests run whole programs, as a user does, and read what comes out with other libraries than wrote it.
function(has_pillow result python)
  execute_process(COMMAND "${python}" -c "import PIL" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KILN_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR has_pillow REQUIRED DOC "A Python with Pillow")

add_library(subject_library SHARED)
add_compute_kernels(subject_library SOURCES library_kernels.hpp)

add_library(subject_objects OBJECT subject.cpp)
add_compute_kernels(subject_objects SOURCES subject.cpp)
target_compile_options(subject_objects PRIVATE -O0)
kiln_strict(subject_objects)

# One program, with each way of storing its pointers.
function(add_subject name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE subject_objects subject_library)
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()
add_subject(subject)
add_subject(subject_fixed -no-pie)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subject(subject_packed LINKER:-z,pack-relative-relocs)
endif()

# The next version of a kernel, under its old name.
add_library(subject_plugin MODULE)
add_compute_kernels(subject_plugin SOURCES plugin_kernels.hpp DEFINES AMOUNT=1)
add_library(subject_plugin_edited MODULE)
add_compute_kernels(subject_plugin_edited SOURCES plugin_kernels.hpp DEFINES AMOUNT=2)

add_library(reported SHARED)
add_compute_kernels(reported SOURCES report_kernels.hpp)

add_executable(rank_probe rank_probe.cpp
  "$<FILTER:$<TARGET_OBJECTS:kiln>,INCLUDE,/(rank|rank_share|environment)\\.cpp\\.o$>")
target_include_directories(rank_probe PRIVATE $<TARGET_PROPERTY:kiln,INCLUDE_DIRECTORIES>)
kiln_strict(rank_probe)

set(environment
  "PYTHONDONTWRITEBYTECODE=1"
  "PROGRAMS=$<TARGET_FILE_DIR:kiln-command>:$<TARGET_FILE_DIR:subject>:$<TARGET_FILE_DIR:01_saxpy>"
  "MPIEXEC=${MPIEXEC_EXECUTABLE}"
  "REPORT_INPUT=$<TARGET_PROPERTY:reported,KILN_REPORTS>"
  "CMAKE=${CMAKE_COMMAND}"
  "BUILD_FOLDER=${PROJECT_BINARY_DIR}")
set(suites command heat pictures ranks report trace)
if(KILN_HAS_CUDA)
  list(APPEND suites ahead)
  list(APPEND environment
    "STAND_IN_DRIVER=$<TARGET_FILE_DIR:stand_in_driver>" "STAND_IN_NVRTC=$<TARGET_FILE:recording_nvrtc>")
  add_library(stand_in_gpus MODULE stand_in_gpus.cpp)
  target_link_libraries(stand_in_gpus PRIVATE stand_in_driver)
  kiln_strict(stand_in_gpus)
  if(EXISTS "${KILN_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h")
    add_library(nvtx_listener MODULE nvtx_listener.cpp)
    target_include_directories(nvtx_listener SYSTEM PRIVATE "${KILN_CUDA_INCLUDE_DIR}")
    kiln_strict(nvtx_listener)
    list(APPEND environment "NVTX_LISTENER=$<TARGET_FILE:nvtx_listener>")
  endif()
endif()

foreach(suite IN LISTS suites)
  add_test(NAME tools.${suite} COMMAND "${KILN_TEST_PYTHON}" -m unittest ${suite}_test
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(tools.${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
