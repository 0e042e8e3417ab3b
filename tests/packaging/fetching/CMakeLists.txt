# A user's project in C alone, which fetches Ebb from EBB_URL. Its subproject is in C++.
cmake_minimum_required(VERSION 3.25)
project(Fetching LANGUAGES C)

include(FetchContent)
FetchContent_Declare(Ebb GIT_REPOSITORY ${EBB_URL} GIT_TAG main)
block()
  # Only Ebb's own files are cached: the program's code depends on the plugin.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${EBB_LAUNCHER})
  FetchContent_MakeAvailable(Ebb)
endblock()

add_library(model model.c)
target_link_libraries(model PRIVATE Ebb::Ebb)
add_executable(in_c main.c)
target_link_libraries(in_c PRIVATE model Ebb::Ebb)

add_subdirectory(../consumer consumer)
