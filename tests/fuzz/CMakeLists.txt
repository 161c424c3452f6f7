add_library(kiln_fuzz_writer OBJECT write/code.cpp write/grammar.cpp write/groups.cpp write/kernel.cpp
            write/patterns.cpp write/places.cpp write/plan.cpp write/statements.cpp write/values.cpp)
target_include_directories(kiln_fuzz_writer PUBLIC .)
# Its many lambdas take longer to optimise than to run.
target_compile_options(kiln_fuzz_writer PRIVATE -O0)
kiln_strict(kiln_fuzz_writer)

add_executable(kiln_fuzz main.cpp shrink.cpp run/launch.cpp run/memory.cpp run/process.cpp run/tester.cpp
               run/workshop.cpp ../generator/gpu/on_shim.cpp "${PROJECT_SOURCE_DIR}/runtime/reduction.cpp"
               "${PROJECT_SOURCE_DIR}/runtime/cuda/constants.cpp")
set_target_properties(kiln_fuzz kiln_fuzz_writer PROPERTIES UNITY_BUILD ${KILN_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kiln_fuzz PRIVATE -O1)
target_include_directories(kiln_fuzz PRIVATE ../generator/gpu "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(kiln_fuzz PRIVATE kiln_fuzz_writer Kiln::kiln kiln_shim_kernel ${CMAKE_DL_LIBS})
add_dependencies(kiln_fuzz kiln-gen)
kiln_strict(kiln_fuzz)

# Building takes far longer than running, so nothing is optimised. A random kernel that is not well defined
# stops on `reference`, which tells the fuzzer's own mistakes from Kiln's.
set(flags "-std=c++20 -w '-I${PROJECT_SOURCE_DIR}/include' '-I${CMAKE_CURRENT_SOURCE_DIR}'")
set(host_flags "-O0 -shared -fPIC -pipe -fvisibility=hidden -ffp-contract=off -D_GLIBCXX_ASSERTIONS \
-fsanitize=signed-integer-overflow,shift,bounds,float-cast-overflow -fsanitize-undefined-trap-on-error")
get_target_property(shim_flags kiln_shim KILN_CUDA_SHIM_FLAGS)
list(JOIN shim_flags "' '" shim_flags)
target_compile_definitions(kiln_fuzz PRIVATE
  KILN_FUZZ_GENERATOR="$<TARGET_FILE:kiln-gen>"
  KILN_FUZZ_FLAGS="${flags}"
  KILN_FUZZ_HOST_COMMAND="'${KILN_CLANG}' ${flags} ${host_flags}"
  KILN_FUZZ_HOST_LIBRARIES="'$<TARGET_FILE:kiln>' -lsleef"
  KILN_FUZZ_SHIM_COMMAND="'${KILN_CLANG}' '${shim_flags}' -O0"
  KILN_FUZZ_SHIM_LIBRARY="'$<TARGET_FILE:kiln_shim>'")

add_test(NAME fuzz.quick COMMAND kiln_fuzz --seed 1 --count 50 --shrink-seconds 20)
