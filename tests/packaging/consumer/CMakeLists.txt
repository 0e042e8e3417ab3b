# A user's project. It fetches Ebb if EBB_URL is set, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(EBB_URL)
  include(FetchContent)
  FetchContent_Declare(Ebb GIT_REPOSITORY ${EBB_URL} GIT_TAG main)
  block()
    # Only Ebb's own files are cached: the program's code depends on the plugin.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${EBB_LAUNCHER})
    FetchContent_MakeAvailable(Ebb)
  endblock()
else()
  find_package(Ebb 0.1 REQUIRED)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE Ebb::Ebb)
