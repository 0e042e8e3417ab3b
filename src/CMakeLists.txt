# Each folder is a library that may include only the folders before it, which tests/layers checks. An extension may
# include every stage, but no other extension.
set(EBB_LAYERS ir model prepare analysis short_cuts forward storage reverse checkpoint tune lower nested emit)
file(GLOB extensions CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} extensions/*)

function(ebb_folder folder type)
  cmake_path(GET folder FILENAME name)
  set(name ebb_${name})
  if(folder MATCHES ^extensions/)
    string(APPEND name _extension)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} ${type} ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_target_properties(${name} PROPERTIES CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON
                        VISIBILITY_INLINES_HIDDEN ON)
  if(EBB_UNITY_BUILD AND type STREQUAL "STATIC")
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/precompiled.hpp)
    target_precompile_headers(${name} PRIVATE ${folder}/precompiled.hpp)
  else()
    target_precompile_headers(${name} REUSE_FROM ebb_ir)
  endif()
  set(library ${name} PARENT_SCOPE)
endfunction()

add_library(ebb_llvm INTERFACE)
target_include_directories(ebb_llvm INTERFACE . ../include)
target_include_directories(ebb_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_features(ebb_llvm INTERFACE cxx_std_20)
target_compile_options(ebb_llvm INTERFACE ${EBB_WARNINGS} -fno-exceptions "SHELL:-Xclang -fno-pch-timestamp")

set(library ebb_llvm)
foreach(folder IN LISTS EBB_LAYERS)
  ebb_folder(${folder} STATIC ${library})
endforeach()
set(stages ${library})
foreach(folder IN LISTS extensions)
  ebb_folder(${folder} STATIC ${stages})
  list(APPEND extension_libraries ${library})
endforeach()
ebb_folder(pipeline STATIC ${extension_libraries})
ebb_folder(linker STATIC ebb_pipeline)
target_compile_definitions(ebb_linker PRIVATE "EBB_CLANG=\"${EBB_CLANG}\"")
ebb_folder(frontend OBJECT ebb_pipeline)
target_compile_definitions(ebb_frontend PRIVATE EBB_FRONTEND)

# The plugin must know which functions have stand-ins before it parses their headers.
file(GLOB stand_ins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/ebb/detail/stand_ins/*.hpp)
set(names ${CMAKE_CURRENT_BINARY_DIR}/generated/stand_in_names.inc)
add_custom_command(OUTPUT ${names} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DCLANG=${EBB_CLANG} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                           -DOUTPUT=${names} -P ${PROJECT_SOURCE_DIR}/cmake/StandInNames.cmake
                   DEPENDS ${stand_ins} ${PROJECT_SOURCE_DIR}/cmake/StandInNames.cmake)
target_sources(ebb_frontend PRIVATE ${names})
set_property(SOURCE frontend/late_stand_ins.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The plugin does not link to LLVM or Clang, since the compiler that loads it has both.
add_library(ebb_plugin MODULE)
target_link_libraries(ebb_plugin PRIVATE ebb_frontend)

get_directory_property(archives BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM archives ebb_llvm ebb_linker ebb_frontend ebb_plugin)
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
set(EBB_PLUGIN_ARCHIVES ${archives} PARENT_SCOPE)
set(EBB_LAYERS ${EBB_LAYERS} PARENT_SCOPE)
