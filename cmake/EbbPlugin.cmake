# The plugin, the link step, ebb++, ebbcc, and Ebb::Ebb.
if(NOT EBB_CLANG_MAJOR MATCHES "^(19|22)$")
  message(FATAL_ERROR "EBB_CLANG_MAJOR is '${EBB_CLANG_MAJOR}', but Ebb supports only 19 and 22.")
endif()
configure_file(cmake/EbbCompiler.cmake.in EbbCompiler.cmake @ONLY)
include(${PROJECT_BINARY_DIR}/EbbCompiler.cmake)
install(FILES ${PROJECT_BINARY_DIR}/EbbCompiler.cmake DESTINATION lib/cmake/Ebb)
find_package(LLVM ${EBB_CLANG_MAJOR}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${EBB_CLANG_MAJOR})

set(EBB_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang++)
configure_file(tools/ebb.cfg lib/ebb/ebb.cfg COPYONLY)

# ebb_driver(NAME CLANG LANGUAGE HEADER LIBRARY...) makes a script that runs CLANG with Ebb's options.
function(ebb_driver driver clang language header)
  set(libraries ${ARGN})
  set(options "@ebb.cfg\n")
  if(EBB_CLANG_MAJOR EQUAL 19)
    # Its configuration files cannot put an option last, so the script does.
    list(JOIN libraries " " libraries)
    set(last_options " --start-no-unused-arguments ${libraries} --end-no-unused-arguments")
  else()
    # An option after a dollar sign goes last, and only when linking.
    list(TRANSFORM libraries REPLACE ".+" "$\\0\n")
    string(APPEND options ${libraries})
  endif()
  file(CONFIGURE OUTPUT ${EBB_LIB_DIR}/ebb/${driver}.cfg CONTENT "${options}" @ONLY)
  configure_file(tools/driver.in bin/${driver} @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                 GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${driver} DESTINATION bin)
endfunction()

ebb_driver(ebb++ clang++ C++ ebb/ebb.hpp -lebb_runtime)
# The runtime is C++, but a C program that asks for no derivative must not come to depend on its libraries.
ebb_driver(ebbcc clang C ebb/ebb.h -lebb_runtime -Wl,--push-state,--as-needed -lstdc++ -lm -Wl,--pop-state)
configure_file(tools/ebb.pc.in lib/pkgconfig/ebb.pc @ONLY)

# tools/ebb.cfg says why these links are needed.
file(MAKE_DIRECTORY ${EBB_LIB_DIR}/ebb/include)
foreach(folder IN ITEMS clad codi codi.hpp ebb medi)
  file(CREATE_LINK ../../../include/${folder} ${EBB_LIB_DIR}/ebb/include/${folder} SYMBOLIC)
endforeach()
foreach(library IN ITEMS ebb_runtime ebb_mpi ebb_mpich)
  if(TARGET ${library})
    file(CREATE_LINK ../lib${library}.a ${EBB_LIB_DIR}/ebb/lib${library}.a SYMBOLIC)
  endif()
endforeach()

add_subdirectory(src)

# Users name the loader, which checks Clang's version and then loads the plugin proper.
set_target_properties(ebb_plugin PROPERTIES OUTPUT_NAME ebb_compiler LIBRARY_OUTPUT_DIRECTORY $<1:${EBB_LIB_DIR}/ebb>)
add_library(ebb_loader MODULE tools/loader.cpp)
add_dependencies(ebb_plugin ebb_loader)
target_include_directories(ebb_loader SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(ebb_loader PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
target_compile_options(ebb_loader PRIVATE ${EBB_WARNINGS})
target_link_libraries(ebb_loader PRIVATE ${CMAKE_DL_LIBS})
# Compiler caches look at the file that -fplugin names, so it is linked again whenever the plugin changes.
set_target_properties(ebb_loader PROPERTIES OUTPUT_NAME ebb_plugin LIBRARY_OUTPUT_DIRECTORY $<1:${EBB_LIB_DIR}>
                      CXX_STANDARD 20 CXX_SCAN_FOR_MODULES OFF
                      LINK_DEPENDS "$<TARGET_OBJECTS:ebb_frontend>;${EBB_PLUGIN_ARCHIVES}")
add_dependencies(ebb_loader ebb_frontend ebb_pipeline)

# The option -B makes a compiler look for its linker in this folder, where each linker's name leads to the link step.
add_executable(ebb-link tools/ebb-link.cpp)
target_link_libraries(ebb-link PRIVATE ebb_linker LLVM)
set_target_properties(ebb-link PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${EBB_LIB_DIR}/ebb> CXX_SCAN_FOR_MODULES OFF)
add_dependencies(ebb_plugin ebb-link)
file(MAKE_DIRECTORY ${EBB_LIB_DIR}/ebb/linkers)
foreach(linker IN ITEMS ld ld.bfd ld.gold ld.lld ld.lld-${EBB_CLANG_MAJOR} ld.mold)
  file(CREATE_LINK ../ebb-link ${EBB_LIB_DIR}/ebb/linkers/${linker} SYMBOLIC)
endforeach()

# This tool is for work on Ebb itself, so it is not installed.
add_executable(ebb-opt EXCLUDE_FROM_ALL tools/ebb-opt.cpp)
target_link_libraries(ebb-opt PRIVATE ebb_pipeline LLVM)
set_target_properties(ebb-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin> CXX_SCAN_FOR_MODULES OFF)

# Linking a target to Ebb::Ebb is all that it needs.
add_library(Ebb INTERFACE)
add_library(Ebb::Ebb ALIAS Ebb)
# Under Ninja, depending on a library does not wait for its link; depending on a custom target does.
add_custom_target(ebb_plugin_linked DEPENDS ebb_plugin)
add_dependencies(Ebb ebb_plugin_linked)
target_link_libraries(Ebb INTERFACE ebb_runtime $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)
# C files that another compiler builds are opaque.
math(EXPR next_major "${EBB_CLANG_MAJOR} + 1")
set(is_this_major "$<VERSION_GREATER_EQUAL:$<C_COMPILER_VERSION>,${EBB_CLANG_MAJOR}>,$<VERSION_LESS:$<C_COMPILER_VERSION>,${next_major}>")
set(has_plugin "$<OR:$<COMPILE_LANGUAGE:CXX>,$<AND:$<COMPILE_LANG_AND_ID:C,Clang>,${is_this_major}>>")
set(lib "$<BUILD_INTERFACE:${EBB_LIB_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>")
target_compile_definitions(Ebb INTERFACE $<${has_plugin}:EBB_EXPECTS_PLUGIN>)
target_compile_options(Ebb INTERFACE "$<${has_plugin}:-fplugin=${lib}/libebb_plugin.so>")
target_link_options(Ebb INTERFACE "$<$<LINK_LANGUAGE:C,CXX>:-B${lib}/ebb/linkers>")

install(TARGETS Ebb EXPORT EbbPluginTargets)
install(EXPORT EbbPluginTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
install(TARGETS ebb_loader DESTINATION lib)
install(TARGETS ebb_plugin DESTINATION lib/ebb)
install(TARGETS ebb-link DESTINATION lib/ebb)
install(DIRECTORY ${EBB_LIB_DIR}/ebb DESTINATION lib PATTERN *.so EXCLUDE PATTERN ebb-link EXCLUDE)
install(FILES ${EBB_LIB_DIR}/pkgconfig/ebb.pc DESTINATION lib/pkgconfig)
