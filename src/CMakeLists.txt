# The plugin links to nothing: the compiler that loads it has all of LLVM and Clang.
function(ebb_plugin_part name header)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE . ../include)
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_compile_options(${name} PRIVATE ${EBB_WARNINGS} -fno-exceptions "SHELL:-Xclang -fno-pch-timestamp")
  target_precompile_headers(${name} PRIVATE ${header})
  set_target_properties(${name} PROPERTIES CXX_STANDARD 20 CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON
                        VISIBILITY_INLINES_HIDDEN ON)
endfunction()

ebb_plugin_part(ebb_frontend frontend/precompiled.hpp frontend/*.cpp)
target_compile_definitions(ebb_frontend PRIVATE EBB_FRONTEND)
ebb_plugin_part(ebb_stages core/precompiled.hpp analysis/*.cpp checkpoint/*.cpp core/*.cpp cuda/*.cpp emit/*.cpp
                forward/*.cpp nested/*.cpp parallel/*.cpp pipeline/*.cpp prepare/*.cpp reverse/*.cpp
                storage/*.cpp tune/*.cpp)

add_library(ebb_plugin MODULE $<TARGET_OBJECTS:ebb_frontend> $<TARGET_OBJECTS:ebb_stages>)
set_target_properties(ebb_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${EBB_LIB_DIR}>)
