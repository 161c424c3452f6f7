function(add_packaging_test name)
  add_test(NAME packaging.${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" "${PROJECT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/${name} with spaces" ${ARGN})
endfunction()

add_packaging_test(ninja_gcc_release libraries -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=Release
                   -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON -DCMAKE_EXE_LINKER_FLAGS=-Wl,--gc-sections,--as-needed)
add_packaging_test(multi_config_clang_debug libraries -G "Ninja Multi-Config" "-DCMAKE_CXX_COMPILER=${KILN_CLANG}")
add_packaging_test(ninja_rebuilds rebuilds -G Ninja)
add_packaging_test(make_rebuilds rebuilds -G "Unix Makefiles")
add_packaging_test(misuse misuse -G Ninja)
