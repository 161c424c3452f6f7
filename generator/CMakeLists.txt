find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)
find_library(KILN_CLANG_LIBRARY clang-cpp HINTS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)
find_program(KILN_CLANG clang++ HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

add_library(kiln_llvm INTERFACE)
target_include_directories(kiln_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_include_directories(kiln_llvm INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kiln_llvm INTERFACE LLVM)

# Parsing the headers of Clang and LLVM takes most of the time, so each folder compiles as one unit.
option(KILN_UNITY_BUILD "Compile each folder of the generator as one translation unit" ON)
add_library(kiln_generator STATIC pipeline.cpp)
foreach(folder IN ITEMS scan lower analyse check cpu gpu tune registry support)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(kiln_generator PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(kiln_generator PROPERTIES UNITY_BUILD ${KILN_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
target_compile_definitions(kiln_generator PRIVATE KILN_CLANG_PATH="${KILN_CLANG}")
# The time goes into LLVM's libraries, so more optimisation would only slow Kiln's own build.
target_compile_options(kiln_generator PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# GCC sees a null `this` in the inlined lazy pointers of Clang's AST.
target_compile_options(kiln_generator PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
target_link_libraries(kiln_generator PUBLIC kiln_llvm PRIVATE "${KILN_CLANG_LIBRARY}")
kiln_strict(kiln_generator)

# The math and group functions that are inlined into kernels. No pass may commit them to one instruction set.
find_path(KILN_HIGHWAY_INCLUDE hwy/contrib/math/math-inl.h REQUIRED)
set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/library.bc")
add_custom_command(OUTPUT "${bitcode}"
  COMMAND "${KILN_CLANG}" -std=c++20 -O2 -Wall -Wextra -Werror -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -Wno-pass-failed
          -fwrapv -fno-strict-aliasing -fno-math-errno -ffp-contract=on -fno-exceptions -fno-stack-protector -fPIC
          -I "${PROJECT_SOURCE_DIR}/include" -idirafter "${KILN_HIGHWAY_INCLUDE}" -MD -MF "${bitcode}.d"
          -emit-llvm -c "${CMAKE_CURRENT_SOURCE_DIR}/cpu/library/library.cpp" -o "${bitcode}"
  DEPFILE "${bitcode}.d"
  VERBATIM)
add_custom_command(OUTPUT library_bitcode.cpp
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=${bitcode}" -DOUTPUT=library_bitcode.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS "${bitcode}" embed.cmake
  VERBATIM)
target_sources(kiln_generator PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/library_bitcode.cpp")

add_executable(kiln-gen main.cpp)
add_executable(Kiln::kiln-gen ALIAS kiln-gen)
target_compile_definitions(kiln-gen PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln-gen PRIVATE kiln_generator)
set_target_properties(kiln-gen PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
kiln_strict(kiln-gen)
