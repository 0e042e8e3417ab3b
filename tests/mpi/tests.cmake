function(ebb_mpi_test name variant compiler)
  add_test(NAME mpi/${name}.${variant} COMMAND ${support}/build_and_run_on_ranks.sh ${compiler} -std=c++17
           -I${PROJECT_SOURCE_DIR}/include -L${EBB_LIB_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/${name}.cpp ${ARGN})
endfunction()

foreach(name IN ITEMS activity collectives loops messages)
  # One variant differentiates halo.cpp at the link, and the other uses its exports.
  ebb_mpi_test(${name} O2 ${ebb} -O2 -DWITH_BODIES ${CMAKE_CURRENT_SOURCE_DIR}/mpi/halo.cpp)
  ebb_mpi_test(${name} sanitized ${ebb} -O0 --omit-bodies ${sanitizers} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/halo.cpp)
endforeach()
ebb_mpi_test(bytes O2 ${ebb} -O2)
ebb_mpi_test(bytes sanitized ${ebb} -O0 ${sanitizers})
ebb_mpi_test(edges sanitized ${ebb} -O1 ${sanitizers})
foreach(name IN ITEMS activity collectives messages)
  ebb_mpi_test(${name} gcc g++)
endforeach()
ebb_mpi_test(regions O2 ${ebb} -O2 ${openmp})
