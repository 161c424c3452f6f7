add_library(bench_scalar MODULE openmp.cpp)
kiln_strict(bench_scalar)
target_compile_options(bench_scalar PRIVATE -fno-tree-vectorize -ffp-contract=off -Wno-unknown-pragmas)
set_target_properties(bench_scalar PROPERTIES PREFIX "" OUTPUT_NAME scalar LIBRARY_OUTPUT_DIRECTORY "$<1:${modules}>")

# Never built: it shows clang-tidy the files that only the commands below compile.
add_library(bench_peer_sources OBJECT EXCLUDE_FROM_ALL ispc_tasks.cpp limits.cpp)
kiln_strict(bench_peer_sources)
target_compile_options(bench_peer_sources PRIVATE -fopenmp)

# The peers, each by its own compiler and once for each target. One without its compiler is left out.
add_custom_target(bench_peers)
find_program(gcc g++ NO_CACHE)
find_program(clang NAMES clang++-19 clang++ NO_CACHE)
find_program(ispc ispc PATHS "${installed_peers}/ispc/bin" NO_DEFAULT_PATH NO_CACHE)

# add_module(<name> <compiler> <source> [FLAGS <flags>...] [OBJECT <object>])
function(add_module name compiler source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" OBJECT FLAGS)
  if(NOT compiler)
    return()
  endif()
  # Neither -fno-math-errno nor -fno-trapping-math changes a result.
  add_custom_command(OUTPUT "${modules}/${name}.so"
    COMMAND "${compiler}" -std=c++20 -O3 -fopenmp -ffp-contract=fast -fno-math-errno -fno-trapping-math
            -fno-semantic-interposition -Wall -Wextra -Werror -shared -fPIC -MD -MF ${name}.d
            "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${arg_OBJECT} ${arg_FLAGS} -o "${modules}/${name}.so"
    DEPENDS ${source} ${arg_OBJECT}
    DEPFILE ${name}.d
    COMMENT "Building the peer ${name}"
    VERBATIM)
  target_sources(bench_peers PRIVATE "${modules}/${name}.so")
endfunction()

set(flags_native -march=native -mprefer-vector-width=512)
set(flags_native256 -march=native -mprefer-vector-width=256)
set(flags_avx2 -march=x86-64-v3 -mtune=native)
foreach(target IN ITEMS native native256 avx2)
  add_module(openmp-gcc-${target} "${gcc}" openmp.cpp FLAGS ${flags_${target}})
  add_module(openmp-clang-${target} "${clang}" openmp.cpp FLAGS ${flags_${target}} -fveclib=libmvec -Wno-pass-failed)
endforeach()
foreach(target IN ITEMS native avx2)
  add_module(limit-${target} "${clang}" limits.cpp FLAGS ${flags_${target}})
endforeach()

if(ispc)
  foreach(target IN ITEMS avx2-i32x8 avx2-i32x16 avx512skx-i32x8 avx512skx-i32x16 avx512skx-i16x32)
    set(object "${modules}/ispc-${target}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${ispc}" -O3 --pic --werror --wno-perf --target=${target} "${CMAKE_CURRENT_SOURCE_DIR}/ispc.ispc"
              -o "${object}"
      DEPENDS ispc.ispc
      COMMENT "Compiling the ISPC workloads for ${target}"
      VERBATIM)
    add_module(ispc-${target} "${gcc}" ispc_tasks.cpp OBJECT "${object}")
  endforeach()
endif()

# The GPU's peer and limits. Each has the CUDA runtime linked in, and PTX for architectures that it lacks.
add_custom_target(bench_gpu_peers)
find_program(nvcc nvcc HINTS "${KILN_CUDA_INCLUDE_DIR}/../bin" NO_CACHE)
function(add_cuda_module name source)
  add_custom_command(OUTPUT "${modules}/${name}.so"
    COMMAND "${nvcc}" -std=c++20 -O3 --extended-lambda --expt-relaxed-constexpr --Werror all-warnings -shared
            -Xcompiler -fPIC -gencode arch=compute_75,code=compute_75 -gencode arch=compute_80,code=sm_80
            -gencode arch=compute_90,code=sm_90 -gencode arch=compute_90,code=compute_90
            "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${ARGN} -o "${modules}/${name}.so"
    DEPENDS ${source} ../formulas.hpp
    COMMENT "Building the peer ${name}"
    VERBATIM)
  target_sources(bench_gpu_peers PRIVATE "${modules}/${name}.so")
  install(FILES "${modules}/${name}.so" DESTINATION benchmarks/peers COMPONENT gpu-bundle EXCLUDE_FROM_ALL)
endfunction()
if(nvcc)
  add_cuda_module(nvcc cuda.cu)
  add_cuda_module(cuda-libraries cuda_libraries.cu -lcublas -Xlinker -rpath=/usr/local/cuda/lib64)
endif()
