file(GLOB tool_sources CONFIGURE_DEPENDS retarget/*.cpp)
add_executable(retarget ${tool_sources})
target_include_directories(retarget SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(retarget PRIVATE LLVM)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(cuda_emulator STATIC ${runtime_sources})
target_include_directories(cuda_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Every access of a kernel comes here, whatever the build type. libdevice changes the rounding mode.
target_compile_options(cuda_emulator PRIVATE -O2)
set_source_files_properties(runtime/libdevice.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

foreach(target IN ITEMS retarget cuda_emulator)
  target_compile_options(${target} PRIVATE ${EBB_WARNINGS})
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON)
endforeach()
