add_executable(make_gmm_instance make_gmm_instance.cpp)
target_compile_features(make_gmm_instance PRIVATE cxx_std_17)
target_compile_options(make_gmm_instance PRIVATE ${EBB_WARNINGS})

# scripts/bench builds and runs these.
foreach(workload bundle gmm heat lstm mlp nbody polyfit softmax)
  ebb_add_program(bench_${workload} EXCLUDE_FROM_ALL main.cpp)
  target_compile_definitions(bench_${workload} PRIVATE EBB_WORKLOAD="workloads/${workload}.hpp")
  target_compile_options(bench_${workload} PRIVATE ${EBB_FAST_OPTIONS})
endforeach()
