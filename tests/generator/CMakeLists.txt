cmake_path(GET KILN_CLANG PARENT_PATH llvm_tools)
find_program(KILN_LLVM_OBJDUMP llvm-objdump HINTS "${llvm_tools}" NO_DEFAULT_PATH REQUIRED)

add_test_program(generator_tests code_test.cpp diagnostics_test.cpp run_generator.cpp source_files_test.cpp)
target_compile_definitions(generator_tests PRIVATE
  KILN_OBJDUMP_PATH="${KILN_LLVM_OBJDUMP}" KILN_GENERATOR_PATH="$<TARGET_FILE:kiln-gen>"
  KILN_INCLUDE_FOLDER="${PROJECT_SOURCE_DIR}/include")
set_target_properties(generator_tests PROPERTIES UNITY_BUILD ON)
add_dependencies(generator_tests kiln-gen)
gtest_discover_tests(generator_tests)

add_subdirectory(gpu)
