# What any compiler can build: Ebb::Tape, Ebb::Runtime, and with Open MPI, Ebb::MPI.
add_library(ebb_tape INTERFACE)
add_library(Ebb::Tape ALIAS ebb_tape)
target_include_directories(ebb_tape INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(ebb_tape INTERFACE cxx_std_17)
set_target_properties(ebb_tape PROPERTIES EXPORT_NAME Tape)

function(ebb_sources name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${name} PRIVATE ${sources})
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PUBLIC ebb_tape)
  # Users' gradients run this code, so it is optimised in any kind of build.
  target_compile_options(${name} PRIVATE -O2 -fno-lto ${EBB_WARNINGS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# The runtime is one object, so that a program gets all of it or none. Otherwise the linker would take some of its
# parts from a shared library that an earlier release built.
add_library(ebb_runtime_parts OBJECT)
ebb_sources(ebb_runtime_parts src/runtime)
set(runtime_object ${PROJECT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${runtime_object} COMMAND_EXPAND_LISTS VERBATIM
                   COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o ${runtime_object} $<TARGET_OBJECTS:ebb_runtime_parts>
                   DEPENDS ebb_runtime_parts $<TARGET_OBJECTS:ebb_runtime_parts>)

function(ebb_library name exported)
  add_library(${name} STATIC ${runtime_object})
  add_library(Ebb::${exported} ALIAS ${name})
  target_link_libraries(${name} PUBLIC ebb_tape)
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${exported} LINKER_LANGUAGE CXX
                        ARCHIVE_OUTPUT_DIRECTORY $<1:${EBB_LIB_DIR}>)
endfunction()

ebb_library(ebb_runtime Runtime)
install(TARGETS ebb_tape ebb_runtime EXPORT EbbTargets DESTINATION lib)
configure_file(tools/ebb-tape.pc.in lib/pkgconfig/ebb-tape.pc @ONLY)
install(FILES ${EBB_LIB_DIR}/pkgconfig/ebb-tape.pc DESTINATION lib/pkgconfig)

find_package(MPI QUIET COMPONENTS C CXX)
if(MPI_FOUND)
  include(CheckSymbolExists)
  block(PROPAGATE EBB_HAS_OPEN_MPI)
    set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
    set(CMAKE_REQUIRED_QUIET ON)
    check_symbol_exists(OPEN_MPI mpi.h EBB_HAS_OPEN_MPI)
  endblock()
endif()
if(EBB_HAS_OPEN_MPI)
  # It has the runtime too: `-lebb_mpi` alone must do, and the wrappers lead to the compiled engine.
  ebb_library(ebb_mpi MPI)
  ebb_sources(ebb_mpi src/mpi)
  add_dependencies(ebb_mpi ebb_runtime)
  target_compile_definitions(ebb_mpi PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(ebb_mpi PUBLIC MPI::MPI_CXX)
  install(TARGETS ebb_mpi EXPORT EbbMpiTargets DESTINATION lib)
  install(EXPORT EbbMpiTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
else()
  message(STATUS "Ebb: Open MPI was not found, so libebb_mpi is left out")
endif()
