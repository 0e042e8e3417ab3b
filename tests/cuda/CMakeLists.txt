find_package(CUDAToolkit QUIET)
unset(EBB_CUDA_TOOLKIT CACHE)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit was found, so the CUDA tests are left out")
  return()
endif()
# Clang cannot read the headers of CUDA 12.0 when it compiles for sm_90, as the tests do.
if(CUDAToolkit_VERSION VERSION_LESS 12.1)
  message(STATUS "The CUDA toolkit is older than 12.1, so the CUDA tests are left out")
  return()
endif()

add_subdirectory(emulator)

cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
set(EBB_CUDA_TOOLKIT ${toolkit} CACHE INTERNAL "The scripts read it")
set(emulator ${CMAKE_CURRENT_BINARY_DIR}/emulator)

# CUDA 13 keeps CUB and Thrust in a folder that Clang does not search.
set(toolkit_flags --cuda-path=${toolkit} -isystem ${toolkit}/include/cccl)
set(for_device ${ebb} ${toolkit_flags} --cuda-gpu-arch=sm_90)

# ebb_cuda_test(name compiler source flags... [-- arguments...])
function(ebb_cuda_test name compiler source)
  add_test(NAME cuda/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_and_run.sh --emulator ${emulator} ${compiler}
           ${source} ${toolkit_flags} ${ARGN})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS *.cu)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports)
set(checks ${CMAKE_CURRENT_SOURCE_DIR}/emulator/checks)
foreach(level IN ITEMS O0 O2)
  foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    # These are slow to compile, and a derivative does not depend on the level.
    if(level STREQUAL "O2" OR NOT name MATCHES "^(blocks|cub|maths|threads)$")
      ebb_cuda_test(${name}.${level} ${ebb} ${source} -${level})
    endif()
  endforeach()

  ebb_cuda_test(exports.${level} ${ebb} ${exports}/caller.cu ${exports}/library.cu -fgpu-rdc -${level})

  # The emulator's own tests need no plugin.
  foreach(name IN ITEMS kernels maths runtime)
    ebb_cuda_test(emulator/${name}.${level} ${EBB_CLANG} ${checks}/${name}.cu -${level} -I${PROJECT_SOURCE_DIR}/include)
  endforeach()
  add_test(NAME cuda/emulator/faults.${level} COMMAND ${checks}/faults.sh ${emulator} ${EBB_CLANG}
           --cuda-path=${toolkit} -${level})
endforeach()

# Thrust is slow to compile, so it is tested at one level.
ebb_cuda_test(thrust/reduce ${ebb} ${CMAKE_CURRENT_SOURCE_DIR}/thrust/reduce.cu -O1)
ebb_cuda_test(thrust/transform ${ebb} ${CMAKE_CURRENT_SOURCE_DIR}/thrust/transform.cu -O1)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.9)
  add_test(NAME cuda/refusals/cub COMMAND ${support}/expect_errors.sh ${CMAKE_CURRENT_SOURCE_DIR}/refusals/cub.cu
           ${for_device} --cuda-host-only)
endif()

if(kokkos_has_cuda)
  set(kokkos_sources ${PROJECT_SOURCE_DIR}/tests/kokkos/cuda)
  # Another toolkit's headers may be installed among the system's, where Clang looks first.
  list(APPEND kokkos_compile -isystem ${toolkit}/include)
  foreach(name IN ITEMS dispatch teams views)
    add_test(NAME kokkos/cuda/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_and_run.sh --emulator ${emulator} ${ebb}
             ${kokkos_sources}/${name}.cu ${toolkit_flags} ${kokkos_compile} -O1 -Wno-unused-command-line-argument
             -Wl,${kokkos_core} -ldl -Wl,-rpath,${kokkos_libraries})
  endforeach()
  add_test(NAME kokkos/cuda/refusals COMMAND ${support}/expect_errors.sh ${kokkos_sources}/refusals.cu ${for_device}
           ${kokkos_compile} --cuda-host-only)
endif()

file(GLOB benchmarks CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/benchmarks/cuda/*.cu)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  ebb_cuda_test(benchmarks/${name} ${ebb} ${source} -O3 -- --small)
endforeach()

add_test(NAME cuda/atomics COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/atomics.sh ${for_device})
foreach(side IN ITEMS device host)
  add_test(NAME cuda/refusals/${side} COMMAND ${support}/expect_errors.sh ${CMAKE_CURRENT_SOURCE_DIR}/refusals/${side}.cu
           ${for_device} --cuda-${side}-only)
endforeach()
add_test(NAME cuda/refusals/old_toolkit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/refusals/old_toolkit.sh ${for_device})

add_test(NAME cuda/exports.released COMMAND ${exports}/released.sh ${emulator} ${ebb} --cuda-path=${toolkit})
