# A Clang plugin loads only into the Clang that it was built for.
set(EBB_CLANG_MAJOR 22)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${EBB_CLANG_MAJOR}\\.")
  message(FATAL_ERROR
    "Ebb needs Clang ${EBB_CLANG_MAJOR}, but this project uses ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Configure a fresh build folder with -DCMAKE_CXX_COMPILER=clang++-${EBB_CLANG_MAJOR}. "
    "The tape and libebb_mpi work with any compiler: build Ebb with -DEBB_BUILD_PLUGIN=OFF, "
    "and use find_package(Ebb COMPONENTS Tape MPI).")
endif()
