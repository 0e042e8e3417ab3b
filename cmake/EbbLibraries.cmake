# What any compiler can build: Ebb::Tape, Ebb::Runtime, and with Open MPI or MPICH, Ebb::MPI.
add_library(ebb_tape INTERFACE)
add_library(Ebb::Tape ALIAS ebb_tape)
target_include_directories(ebb_tape INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# A project in C alone has no C++ compiler to ask for the feature.
target_compile_features(ebb_tape INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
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

# The two kinds of MPI have different handles, so each has a library of its own. That library needs only MPI's header.
function(ebb_mpi_library name exported)
  # It has the runtime too: `-lebb_mpi` alone must do, and the wrappers lead to the compiled engine.
  ebb_library(${name} ${exported})
  ebb_sources(${name} src/mpi)
  add_dependencies(${name} ebb_runtime)
  target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_include_directories(${name} SYSTEM PRIVATE ${ARGN})
  # The sources compile faster as one file, but clang-tidy needs the commands for each. The two engines have classes of
  # the same names, and so stay apart.
  if(name STREQUAL "ebb_mpich" OR NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
    set_source_files_properties(src/mpi/taped.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  install(TARGETS ${name} EXPORT EbbMpiTargets DESTINATION lib)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/EbbMpiKind.cmake)
find_package(MPI QUIET COMPONENTS C CXX)
if(MPI_FOUND)
  ebb_find_mpi_kind(mpi_kind)
endif()

if(mpi_kind STREQUAL "OpenMPI")
  ebb_mpi_library(ebb_mpi OpenMPI ${MPI_CXX_INCLUDE_DIRS})
  # Open MPI's handles are variables. With weak references to them, a program that links MPICH by mistake gets as far
  # as the error in MPI_Init, which names the right library.
  add_custom_command(TARGET ebb_mpi POST_BUILD VERBATIM
                     COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=ompi_* --weaken-symbol=OMPI_*
                             $<TARGET_FILE:ebb_mpi>)
  set(default_library ebb_mpi)
else()
  message(STATUS "Ebb: Open MPI was not found, so libebb_mpi is left out")
endif()

option(EBB_BUILD_MPICH "Build libebb_mpich too, if MPICH is installed beside another MPI" ${PROJECT_IS_TOP_LEVEL})
if(mpi_kind STREQUAL "MPICH")
  ebb_mpi_library(ebb_mpich MPICH ${MPI_CXX_INCLUDE_DIRS})
  set(default_library ebb_mpich)
elseif(EBB_BUILD_MPICH)
  find_path(EBB_MPICH_INCLUDE_DIR mpi.h PATHS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/mpich /usr/include/mpich
            NO_DEFAULT_PATH)
  if(EBB_MPICH_INCLUDE_DIR)
    ebb_mpi_library(ebb_mpich MPICH ${EBB_MPICH_INCLUDE_DIR})
  endif()
endif()
if(NOT TARGET ebb_mpich)
  message(STATUS "Ebb: MPICH was not found, so libebb_mpich is left out")
endif()

if(default_library)
  add_library(ebb_default_mpi INTERFACE)
  add_library(Ebb::MPI ALIAS ebb_default_mpi)
  target_link_libraries(ebb_default_mpi INTERFACE ${default_library} MPI::MPI_CXX)
endif()
if(TARGET ebb_mpi OR TARGET ebb_mpich)
  install(EXPORT EbbMpiTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/EbbMpiKind.cmake DESTINATION lib/cmake/Ebb)
endif()
