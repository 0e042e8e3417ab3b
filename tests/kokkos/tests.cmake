# The tests use the Kokkos that is installed under Kokkos_ROOT, or else Debian's.
set(Kokkos_ROOT "$ENV{Kokkos_ROOT}" CACHE PATH "The installation of Kokkos that the tests use in place of Debian's")
if(Kokkos_ROOT)
  find_path(kokkos_headers KokkosCore_config.h PATHS ${Kokkos_ROOT} PATH_SUFFIXES include include/kokkos
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
  find_library(kokkos_core kokkoscore PATHS ${Kokkos_ROOT} PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE}
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  cmake_path(GET kokkos_core PARENT_PATH kokkos_libraries)
  file(READ ${kokkos_headers}/KokkosCore_config.h kokkos_options)
  set(kokkos_compile -isystem ${kokkos_headers})
  set(kokkos_link ${kokkos_core} -ldl -Wl,-rpath,${kokkos_libraries})
  if(kokkos_options MATCHES "#define KOKKOS_ENABLE_CXX([0-9]+)")
    list(APPEND kokkos_compile -std=c++${CMAKE_MATCH_1})
  endif()
  if(kokkos_options MATCHES "#define KOKKOS_ENABLE_OPENMP\n")
    list(APPEND kokkos_compile -fopenmp)
    list(APPEND kokkos_link ${openmp})
  endif()
else()
  set(kokkos_compile -isystem /usr/include/trilinos)
  set(kokkos_link -ltrilinos_kokkoscore)
endif()

# Such a Kokkos can be included only in CUDA files. tests/cuda adds its tests, which need the emulator.
if(kokkos_options MATCHES "#define KOKKOS_ENABLE_CUDA\n")
  set(kokkos_has_cuda ON)
  return()
endif()

function(ebb_kokkos_test name level)
  ebb_test_program(kokkos/${name}.cpp level${level} -O${level} ${kokkos_compile} ${kokkos_link})
  set_tests_properties(kokkos/${name}.level${level} PROPERTIES ENVIRONMENT
                       "OMP_NUM_THREADS=2;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
endfunction()

ebb_kokkos_test(views 0)
ebb_kokkos_test(views 2)
ebb_kokkos_test(edges 0)

set(kokkos_sources ${CMAKE_CURRENT_SOURCE_DIR}/kokkos)
add_test(NAME kokkos/refusals COMMAND ${support}/expect_errors.sh ${kokkos_sources}/refusals.cpp ${ebb}
         ${kokkos_compile})
if(-fopenmp IN_LIST kokkos_compile AND NOT kokkos_options MATCHES "#define KOKKOS_VERSION 3")
  add_test(NAME kokkos/openmp_refusals COMMAND ${support}/expect_errors.sh ${kokkos_sources}/openmp_refusals.cpp ${ebb}
           ${kokkos_compile})
endif()

add_test(NAME kokkos/unknown_version COMMAND ${ebb} ${kokkos_compile} -DPRETENDED_VERSION=50300 -E -o /dev/null
         ${kokkos_sources}/unknown_version.cpp)
set_tests_properties(kokkos/unknown_version PROPERTIES PASS_REGULAR_EXPRESSION "error: \"Ebb knows Kokkos")

add_test(NAME kokkos/sparse_product COMMAND ${ebb} ${kokkos_compile} --explain -c -o /dev/null
         ${kokkos_sources}/sparse_product.cpp)
set_tests_properties(kokkos/sparse_product PROPERTIES PASS_REGULAR_EXPRESSION "cpp:10: reloads"
                     FAIL_REGULAR_EXPRESSION "cpp:10: stores")
