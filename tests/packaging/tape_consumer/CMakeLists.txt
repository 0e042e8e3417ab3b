# A user's project that has the tape and MPI, under any compiler.
cmake_minimum_required(VERSION 3.25)
project(TapeConsumer LANGUAGES CXX)

find_package(Ebb 0.1 REQUIRED COMPONENTS Tape MPI)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE Ebb::Tape Ebb::MPI)
