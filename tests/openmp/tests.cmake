foreach(source IN ITEMS openmp/constructs.cpp openmp/tape_size.cpp)
  ebb_test_program(${source} native -O3 -march=native -g ${openmp})
  # The sanitizers keep even the plain `omp simd` loop from vectorising.
  ebb_test_program(${source} sanitized -O0 ${sanitizers} ${openmp} -Wno-pass-failed)
endforeach()
ebb_test_program(openmp/loops.cpp native -O3 -march=native ${openmp})
ebb_test_program(openmp/tasks.cpp sanitized -O0 ${sanitizers} ${openmp})
ebb_test_program(second_order/threads.cpp O2 -O2 ${openmp})
ebb_test_program(openmp/errors.cpp O1 -O1 ${openmp})
if(EBB_CLANG_MAJOR EQUAL 22)
  add_test(NAME openmp/thread_sanitizer COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/openmp/thread_sanitizer.sh ${ebb}
           ${llvm_programs}/../lib/libarcher.so)
endif()
