ebb_add_program(fit_gmm gmm/main.cpp gmm/adbench_file.cpp gmm/gradient_report.cpp gmm/known_mixture.cpp common/lbfgs.cpp
                gmm/objective.cpp)
target_include_directories(fit_gmm PRIVATE ../benchmarks)
target_compile_options(fit_gmm PRIVATE ${EBB_FAST_OPTIONS})

add_test(NAME demo.recovers_known_mixture COMMAND fit_gmm)
foreach(check fits_instance finds_closed_form_maximum accepts_other_spellings rejects_bad_files)
  add_test(NAME demo.${check} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/gmm/test_files.sh ${check}
           $<TARGET_FILE:fit_gmm> $<TARGET_FILE:make_gmm_instance>)
endforeach()
get_directory_property(demo_tests TESTS)
set_tests_properties(${demo_tests} PROPERTIES LABELS "demo;quick")

ebb_add_program(implicit_solver implicit/main.cpp)
add_test(NAME example.implicit_solver COMMAND implicit_solver)

if(CMAKE_C_COMPILER_VERSION STREQUAL CMAKE_CXX_COMPILER_VERSION)
  ebb_add_program(fit_cooling cooling/main.c cooling/cup.cpp cooling/integrate.c)
  add_test(NAME example.cooling COMMAND fit_cooling)
endif()

ebb_add_program(recover_conductivity conductivity/main.cpp common/lbfgs.cpp)
target_link_libraries(recover_conductivity PRIVATE Ebb::MPI)
target_compile_options(recover_conductivity PRIVATE ${EBB_FAST_OPTIONS})
add_test(NAME example.conductivity COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run_on_ranks.sh 2
         $<TARGET_FILE:recover_conductivity>)

find_library(EBB_KOKKOS trilinos_kokkoscore)
if(EBB_KOKKOS)
  ebb_add_program(calibrate_wave wave/main.cpp common/lbfgs.cpp)
  target_include_directories(calibrate_wave SYSTEM PRIVATE /usr/include/trilinos)
  target_link_libraries(calibrate_wave PRIVATE ${EBB_KOKKOS})
  add_test(NAME example.wave COMMAND calibrate_wave)
endif()

find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND)
  ebb_add_program(fit_lifetimes likelihood/main.cpp)
  target_link_libraries(fit_lifetimes PRIVATE Eigen3::Eigen)
  add_test(NAME example.likelihood COMMAND fit_lifetimes)
endif()

find_package(Ceres QUIET)
if(Ceres_FOUND)
  ebb_add_program(adjust_bundle bundle/main.cpp)
  target_link_libraries(adjust_bundle PRIVATE Ceres::ceres)
  add_test(NAME example.bundle COMMAND adjust_bundle)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(Ipopt QUIET IMPORTED_TARGET ipopt)
endif()
if(Ipopt_FOUND)
  ebb_add_program(swing_up control/main.cpp)
  target_link_libraries(swing_up PRIVATE PkgConfig::Ipopt)
  add_test(NAME example.control COMMAND swing_up)
endif()
