foreach(level IN ITEMS 0 2)
  ebb_test_program(kokkos/views.cpp level${level} -O${level} -isystem /usr/include/trilinos -ltrilinos_kokkoscore)
endforeach()
