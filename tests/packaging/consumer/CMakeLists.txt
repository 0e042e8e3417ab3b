# A user's project. It finds an installed Ebb, unless a project around it has fetched one.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(NOT TARGET Ebb::Ebb)
  find_package(Ebb 0.1 REQUIRED)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE Ebb::Ebb)
