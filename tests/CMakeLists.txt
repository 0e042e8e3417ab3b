# Each test is compiled by ebb++ when it runs, as a user would compile it.
set(ebb ${PROJECT_BINARY_DIR}/bin/ebb++)
set(support ${CMAKE_CURRENT_SOURCE_DIR}/support)
cmake_path(GET EBB_CLANG PARENT_PATH llvm_programs)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# Debian installs one version of libomp at a time, so Clang 19 may have to borrow the header of 22.
set(compile_openmp -fopenmp -idirafter /usr/lib/llvm-22/lib/clang/22/include)
set(openmp ${compile_openmp} -latomic)

function(ebb_test_program source variant)
  string(REGEX REPLACE "\\.c(pp)?$" ".${variant}" name ${source})
  # A weak function stands for an opaque one, so the link step must not find its body.
  file(STRINGS ${source} weak REGEX "gnu::weak")
  if(weak)
    list(APPEND ARGN --omit-bodies)
  endif()
  add_test(NAME ${name} COMMAND ${support}/build_and_run.sh ${ebb} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN})
  file(STRINGS ${source} slow_headers REGEX "^#include <(Eigen|boost)/")
  if(variant STREQUAL "O0" AND NOT slow_headers)
    set_tests_properties(${name} PROPERTIES LABELS quick)
  endif()
endfunction()

# The result must not depend on the user's flags.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} derivatives/*.cpp interface/*.cpp)
foreach(source IN LISTS programs)
  ebb_test_program(${source} native -O3 -march=native -std=c++20 -g -fno-strict-aliasing -fno-math-errno)
  # These programs are slow to compile, so one build stands for the other two.
  if(source MATCHES "/(algorithms|containers|numerics).cpp")
    ebb_test_program(${source} sanitized -O0 ${sanitizers})
  else()
    ebb_test_program(${source} O0 -O0)
    ebb_test_program(${source} sanitized -O1 ${sanitizers})
  endif()
endforeach()

# Only this variant has both the tuning passes and strict aliasing, so it covers the programs about loops and memory.
foreach(name IN ITEMS derivatives/fast_loops derivatives/memory derivatives/sums derivatives/types interface/checkpoints
                      interface/tape_kernels)
  ebb_test_program(${name}.cpp O2 -O2)
endforeach()

# Each line of such a file that starts with "// flags:" is one build of it.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} mathematics/*.cpp soundness/*.cpp)
foreach(source IN LISTS programs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} builds REGEX "^// flags: ")
  if(NOT builds)
    message(FATAL_ERROR "${source} needs a line that starts with '// flags: '")
  endif()
  foreach(build IN LISTS builds)
    string(REPLACE "// flags: " "" flags ${build})
    string(REGEX REPLACE "[^A-Za-z0-9]+" "_" variant ${flags})
    string(REGEX REPLACE "^_" "" variant ${variant})
    separate_arguments(flags)
    ebb_test_program(${source} ${variant} ${flags} -isystem /usr/include/eigen3)
  endforeach()
endforeach()

foreach(name IN ITEMS calls constructs matrices)
  ebb_test_program(second_order/${name}.cpp unoptimised -O0)
  ebb_test_program(second_order/${name}.cpp native -O3 -march=native -std=c++20 -g -fno-strict-aliasing -fno-math-errno)
endforeach()
ebb_test_program(second_order/matrices.cpp sanitized -O1 ${sanitizers})

ebb_test_program(optimisers/ceres.cpp O1 -O1 -isystem /usr/include/eigen3 -lceres -lglog)
ebb_test_program(optimisers/ipopt.cpp O1 -O1 -isystem /usr/include/coin -DHAVE_CSTDDEF -lipopt)

foreach(workload IN ITEMS bundle cholesky eigen heat lstm mlp nbody ode paths polyfit softmax)
  ebb_test_program(workloads/directions.cpp ${workload} -O3 -march=native -fno-math-errno
                   -I${PROJECT_SOURCE_DIR}/benchmarks -isystem /usr/include/eigen3 "-DEBB_WORKLOAD=\"workloads/${workload}.hpp\"")
endforeach()

# The demo's tests cover the mixture on generated instances.
file(GLOB references ${PROJECT_SOURCE_DIR}/../shared/data/gmm_*.expected)
foreach(reference IN LISTS references)
  cmake_path(GET reference STEM name)
  cmake_path(REMOVE_EXTENSION reference LAST_ONLY)
  ebb_test_program(workloads/adbench.cpp ${name} -O2 "-DINSTANCE=\"${reference}\"")
endforeach()

# Eigen picks its SIMD code by the target.
file(GLOB eigen_programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} eigen/*.cpp)
foreach(source IN LISTS eigen_programs)
  ebb_test_program(${source} sse -O0 -isystem /usr/include/eigen3)
endforeach()
ebb_test_program(eigen/arrays.cpp native -O0 -march=native -DNDEBUG -isystem /usr/include/eigen3)
ebb_test_program(eigen/geometry.cpp native -O1 -march=native -DNDEBUG -isystem /usr/include/eigen3)

ebb_test_program(libraries/cblas.cpp O0 -O0 -lblas)
ebb_test_program(libraries/cblas.cpp sanitized -O1 ${sanitizers} -lblas)

ebb_test_program(libraries/gsl.cpp O0 -O0 -lgsl)

add_test(NAME libraries/exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libraries/exports.sh ${ebb} ${PROJECT_SOURCE_DIR}/include)

# The tape needs no plugin, so it is compiled by plain GCC and Clang.
function(ebb_tape_test source variant compiler)
  set(ebb ${compiler})
  ebb_test_program(${source} ${variant} -std=c++17 -I${PROJECT_SOURCE_DIR}/include -isystem /usr/include/eigen3 ${ARGN})
endfunction()

ebb_tape_test(tape/derivatives.cpp gcc g++ -O0)
ebb_tape_test(tape/derivatives.cpp clang ${EBB_CLANG} -O0 -std=c++20)
ebb_tape_test(tape/eigen.cpp gcc g++ -O0)
ebb_tape_test(tape/fast_math.cpp gcc g++ -O2 -ffast-math)
ebb_tape_test(tape/fast_math.cpp clang ${EBB_CLANG} -O2 -ffast-math)
ebb_tape_test(tape/replays.cpp gcc g++ -O1)
ebb_tape_test(tape/interface.cpp gcc g++ -O2)
ebb_tape_test(tape/interface.cpp sanitized ${EBB_CLANG} ${sanitizers})
ebb_tape_test(tape/interface.cpp threads ${EBB_CLANG} -fsanitize=thread)
ebb_tape_test(codi/tapes.cpp sanitized ${EBB_CLANG} ${sanitizers})
ebb_tape_test(codi/helpers.cpp gcc g++ -O0)
ebb_tape_test(codi/threads.cpp gcc g++ -O1 -fopenmp)

include(kokkos/tests.cmake)
include(mpi/tests.cmake)
include(openmp/tests.cmake)
ebb_test_program(threads/threads.cpp sanitized -O0 ${sanitizers})
ebb_test_program(threads/threads.cpp races -O1 -std=c++20 -fsanitize=thread)
ebb_test_program(threads/algorithms.cpp O1 -O1 -ltbb)

add_test(NAME explain COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/explain/run.sh ${ebb})
ebb_test_program(explain/trap_nan.cpp O0 -O0 -fplugin-arg-ebb-trap-nan)
ebb_test_program(explain/trap_nan.cpp O2 -O2 -fplugin-arg-ebb-trap-nan)

add_executable(generate_programs random/generate.cpp)
target_compile_features(generate_programs PRIVATE cxx_std_17)
target_compile_options(generate_programs PRIVATE ${EBB_WARNINGS})
set(random ${CMAKE_CURRENT_SOURCE_DIR}/random/run.sh ${ebb} $<TARGET_FILE:generate_programs>)
add_test(NAME random.O0 COMMAND ${random} 0 50 -O0)
add_test(NAME random.native COMMAND ${random} 50 25 -O3 -march=native)
set(wide ${CMAKE_CURRENT_SOURCE_DIR}/random/wide/run.sh ${ebb} $<TARGET_FILE:generate_programs>)
add_test(NAME random.wide COMMAND ${wide} 999900 200) # the second half has short cuts

list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
file(GLOB refusals CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} refusals/*.cpp)
foreach(source IN LISTS refusals)
  string(REGEX REPLACE "\\.cpp$" "" name ${source})
  add_test(NAME ${name} COMMAND ${support}/expect_errors.sh ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ebb}
           ${compile_openmp} ${mpi_includes})
  set_tests_properties(${name} PROPERTIES LABELS quick)
endforeach()
add_test(NAME driver/old_standard COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver/old_standard.sh ${ebb} ${PROJECT_SOURCE_DIR}/include)

set(emit ${CMAKE_CURRENT_SOURCE_DIR}/emit)
function(ebb_emit_test name)
  add_test(NAME emit/${name} COMMAND ${emit}/functions.sh ${ebb} ${CMAKE_CURRENT_SOURCE_DIR}/derivatives/${name}.cpp ${ARGN})
endfunction()
ebb_emit_test(control_flow assignment_in_condition loop_local_denominator runtime_radius recursion overwritten_parameter
              nested_exits switches two_entry_loop newton_until_converged swapped_variables mutual_recursion)
ebb_emit_test(elementals unused_nan pow_at_zero special_functions)
ebb_emit_test(indirect_calls captured_references virtual_call shared_terms callback_with_data)
ebb_emit_test(intrinsics sse vector_extensions)
ebb_emit_test(library growing_vector captured_by_value vector_of_structs nested_vectors complex_numbers)
ebb_emit_test(memory zero_fill_heap stack_array_in_loop global_workspace aliased_pointers overlapping_moves linked_list)
ebb_emit_test(node_containers ordered_map)
ebb_emit_test(types int_factor_in_loop long_doubles)
add_test(NAME emit/random COMMAND ${emit}/random.sh ${ebb} $<TARGET_FILE:generate_programs> 0 10)
add_test(NAME emit/guards COMMAND ${emit}/run.sh ${ebb} ${emit}/guards.cpp -isystem /usr/include/eigen3)
add_test(NAME emit/layout COMMAND ${emit}/layout.sh ${ebb})
add_test(NAME emit/refusals COMMAND ${support}/expect_errors.sh ${emit}/refusals.cpp ${ebb} -fopenmp --emit-derivatives -)
set_tests_properties(emit/refusals PROPERTIES LABELS quick)
set(gmm_instance ${emit}/mixture.txt)
# The largest input's entry, 8e-6, has the rounding of 1 minus a million terms, which the two add in different orders.
set(softmax_flags -DTOLERANCE=1e-10)
foreach(workload IN ITEMS bundle gmm heat lstm mlp nbody polyfit softmax)
  add_test(NAME emit/${workload} COMMAND ${emit}/run.sh ${ebb} ${emit}/workload.cpp -I${PROJECT_SOURCE_DIR}/benchmarks
           "-DEBB_WORKLOAD=\"workloads/${workload}.hpp\"" "-DINSTANCE=\"${${workload}_instance}\"" ${${workload}_flags})
endforeach()

add_test(NAME sizes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver/sizes.sh ${ebb})
add_test(NAME driver COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver/run.sh ${ebb} ${EBB_CLANG} ${PROJECT_SOURCE_DIR}/include)

# scripts/test installs this Python's packages.
add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${ebb} ${PROJECT_SOURCE_DIR}/build/python/bin/python)

add_subdirectory(analysis)
add_subdirectory(layers)
add_subdirectory(packaging)
add_subdirectory(unit)
add_subdirectory(whole)
# The manual's commands name Clang 22, and CUDA needs it.
if(EBB_CLANG_MAJOR EQUAL 22)
  add_subdirectory(docs)
  add_subdirectory(cuda)
endif()

foreach(name IN ITEMS custom_derivatives objects requests spellings wrapped_rules)
  ebb_test_program(clad/${name}.cpp unoptimised -O0)
endforeach()
ebb_test_program(clad/custom_derivatives.cpp sanitized -O1 ${sanitizers})

ebb_test_program(enzyme/objects.cpp O0 -O0)
ebb_test_program(enzyme/calls.c cpp -O2 -Wno-deprecated)
block()
  set(ebb ${PROJECT_BINARY_DIR}/bin/ebbcc)
  ebb_test_program(enzyme/calls.c sanitized -O0 -std=c99 ${sanitizers} -lm)
endblock()
