# Each check is a script that builds the project in consumer/ outside the checkout.
function(add_packaging_test name script)
  add_test(NAME packaging.${name} ${when} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh" "${PROJECT_BINARY_DIR}" ${ARGN})
endfunction()

# Sets `result` to what lets a linker drop the most.
function(ask_for_lean_links result flags)
  set(${result} -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON)
  foreach(kind IN ITEMS EXE SHARED MODULE)
    list(APPEND ${result} "-DCMAKE_${kind}_LINKER_FLAGS=-Wl,--gc-sections,--as-needed ${flags}")
  endforeach()
  return(PROPAGATE ${result})
endfunction()

set(gcc -DCMAKE_CXX_COMPILER=g++)
set(clang "-DCMAKE_CXX_COMPILER=${KILN_CLANG}")
set(ninja -G Ninja)
set(make -G "Unix Makefiles")
set(multi -G "Ninja Multi-Config")
ask_for_lean_links(lean "")
ask_for_lean_links(lean_lld -fuse-ld=lld)

add_packaging_test(ninja_gcc_release libraries ${ninja} ${gcc} ${lean} -DCMAKE_BUILD_TYPE=Release)
add_packaging_test(multi_clang_debug libraries ${multi} ${clang} -DCMAKE_DEFAULT_BUILD_TYPE=Debug)
add_packaging_test(ninja_rebuilds rebuilds ${ninja})
add_packaging_test(make_rebuilds rebuilds ${make})
foreach(script IN ITEMS misuse editor reproducible packages)
  add_packaging_test(${script} ${script} ${ninja})
endforeach()

# For ./dev consumers. With those above, each pair of build tool, compiler and build type occurs.
set(when CONFIGURATIONS slow)
add_packaging_test(ninja_clang_debug libraries ${ninja} ${clang} ${lean} -DCMAKE_BUILD_TYPE=Debug)
add_packaging_test(make_gcc_debug libraries ${make} ${gcc} -DCMAKE_BUILD_TYPE=Debug)
add_packaging_test(make_clang_release libraries ${make} ${clang} ${lean_lld} -DCMAKE_BUILD_TYPE=Release)
add_packaging_test(multi_gcc_release libraries ${multi} ${gcc} -DCMAKE_DEFAULT_BUILD_TYPE=Release)
add_packaging_test(fetch_content embedded ${ninja} ${clang} "-DKILN_URL=file://${PROJECT_SOURCE_DIR}")
add_packaging_test(add_subdirectory embedded ${make} ${gcc} "-DKILN_CHECKOUT=${PROJECT_SOURCE_DIR}"
                   "-DKILN_HOST_GENERATOR=$<TARGET_FILE:kiln-gen>")
