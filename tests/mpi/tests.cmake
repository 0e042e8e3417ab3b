# A variant whose name has "mpich" runs under MPICH, and any other under Open MPI. RANKS may shorten the default list.
function(ebb_mpi_test name variant compiler)
  cmake_parse_arguments(PARSE_ARGV 3 test "" RANKS "")
  add_test(NAME mpi/${name}.${variant} COMMAND ${support}/build_and_run_on_ranks.sh ${compiler} -std=c++17
           -I${PROJECT_SOURCE_DIR}/include -L${EBB_LIB_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/${name}.cpp
           ${test_UNPARSED_ARGUMENTS})
  string(REGEX MATCHALL mpich library ${variant})
  set_property(TEST mpi/${name}.${variant} PROPERTY ENVIRONMENT
               "EBB_TEST_MPI=${library}" "EBB_TEST_RANKS=${test_RANKS}")
endfunction()

# Each program runs once under each library. Between them, the two runs cover one to four ranks.
foreach(name IN ITEMS activity collectives loops messages)
  # One variant differentiates halo.cpp at the link, and the other uses its exports.
  ebb_mpi_test(${name} O2_mpich ${ebb} -O2 -DWITH_BODIES ${CMAKE_CURRENT_SOURCE_DIR}/mpi/halo.cpp RANKS "1 2 3")
  ebb_mpi_test(${name} sanitized ${ebb} -O0 --omit-bodies ${sanitizers} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/halo.cpp
               RANKS "1 4")
endforeach()
foreach(name IN ITEMS bytes neighbours windows)
  ebb_mpi_test(${name} O2_mpich ${ebb} -O2 RANKS "1 2 3")
  ebb_mpi_test(${name} sanitized ${ebb} -O0 ${sanitizers} RANKS "1 4")
endforeach()
# MPICH is slow with more ranks than cores, and this program makes the most calls.
set_property(TEST mpi/loops.O2_mpich PROPERTY ENVIRONMENT EBB_TEST_MPI=mpich "EBB_TEST_RANKS=1 2")
# Each standstill takes two seconds to find.
ebb_mpi_test(edges sanitized ${ebb} -O0 ${sanitizers} RANKS "2 4")
ebb_mpi_test(edges O0_mpich ${ebb} -O0 RANKS 3)
ebb_mpi_test(regions O2 ${ebb} -O2 ${openmp})
ebb_mpi_test(regions O0_mpich ${ebb} -O0 ${openmp} RANKS 2)
# Debian builds PnetCDF only for Open MPI.
ebb_mpi_test(output O1 ${ebb} -O1 -DWITH_LIBRARIES -isystem /usr/include/hdf5/serial -lpnetcdf -lnetcdf -lhdf5_serial
             RANKS 2)
ebb_mpi_test(output O0_mpich ${ebb} -O0 RANKS 2)
foreach(name IN ITEMS activity messages)
  ebb_mpi_test(${name} gcc g++)
endforeach()
ebb_mpi_test(medipack gcc g++ RANKS "1 3")
add_test(NAME mpi/wrong_library COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/wrong_library.sh ${EBB_LIB_DIR})
ebb_mpi_test(second_order sanitized ${ebb} -O1 ${sanitizers} RANKS "1 3")
