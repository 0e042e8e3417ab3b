# Each page that has code gets a test, against an installed tree. docs/scripts.md says how to write one.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME docs/install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(docs/install PROPERTIES FIXTURES_SETUP docs RESOURCE_LOCK install_manifest)
add_test(NAME docs/mechanism COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mechanism.sh ${EBB_CLANG} ${PROJECT_SOURCE_DIR}/include)

# What a page's harness needs besides ebb++.
set(kokkos_flags -isystem /usr/include/trilinos -ltrilinos_kokkoscore)
set(libraries_flags ${CMAKE_CURRENT_SOURCE_DIR}/pressure.cpp)
set(optimisers_flags -isystem /usr/include/eigen3 -isystem /usr/include/coin -DHAVE_CSTDDEF -lceres -lglog -lipopt)

find_package(CUDAToolkit QUIET)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  file(STRINGS ${page} blocks REGEX "^ *```(cpp|c\\+\\+|cxx|cc|cuda|console)$")
  set(harness ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  if(NOT blocks)
    continue()
  elseif(NOT EXISTS ${harness}.cu)
    set(command ${harness}.cpp ${support}/build_and_run.sh ${prefix}/bin/ebb++ ${harness}.cpp)
  elseif(CUDAToolkit_FOUND)
    cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
    set(command ${harness}.cu ${PROJECT_SOURCE_DIR}/tests/cuda/build_and_run.sh
                --emulator ${PROJECT_BINARY_DIR}/tests/cuda/emulator ${prefix}/bin/ebb++ ${harness}.cu --cuda-path=${toolkit})
  else()
    continue()
  endif()
  add_test(NAME docs/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${page} ${command} ${${name}_flags})
  set_tests_properties(docs/${name} PROPERTIES FIXTURES_REQUIRED docs
                       ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${prefix}/bin)
endforeach()

# The MPI page calls plain mpirun. These are the options of ../support/run_on_ranks.sh.
set_property(TEST docs/mpi PROPERTY ENVIRONMENT
             OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
             OMPI_MCA_hwloc_base_binding_policy=none MPIEXEC_TIMEOUT=300 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
             OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_mpi_yield_when_idle=1)
