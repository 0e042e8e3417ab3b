add_executable(make_gmm_instance make_gmm_instance.cpp)
target_compile_features(make_gmm_instance PRIVATE cxx_std_17)
target_compile_options(make_gmm_instance PRIVATE ${EBB_WARNINGS})

ebb_add_program(time_ranks EXCLUDE_FROM_ALL ranks.cpp)
target_link_libraries(time_ranks PRIVATE Ebb::MPI)
target_compile_options(time_ranks PRIVATE ${EBB_FAST_OPTIONS})

ebb_add_program(time_threads EXCLUDE_FROM_ALL threads.cpp)
target_compile_options(time_threads PRIVATE ${EBB_FAST_OPTIONS} -fopenmp)
target_include_directories(time_threads SYSTEM PRIVATE /usr/include/trilinos)
target_link_libraries(time_threads PRIVATE -fopenmp trilinos_kokkoscore)
