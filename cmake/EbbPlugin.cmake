# The plugin, ebb++, and Ebb::Ebb.
if(NOT EBB_CLANG_MAJOR MATCHES "^(19|22)$")
  message(FATAL_ERROR "EBB_CLANG_MAJOR is '${EBB_CLANG_MAJOR}', but Ebb supports only 19 and 22.")
endif()
configure_file(cmake/EbbCompiler.cmake.in EbbCompiler.cmake @ONLY)
include(${PROJECT_BINARY_DIR}/EbbCompiler.cmake)
install(FILES ${PROJECT_BINARY_DIR}/EbbCompiler.cmake DESTINATION lib/cmake/Ebb)
find_package(LLVM ${EBB_CLANG_MAJOR}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${EBB_CLANG_MAJOR})

set(EBB_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang++)
configure_file(tools/ebb.cfg lib/ebb/ebb.cfg COPYONLY)
if(EBB_CLANG_MAJOR EQUAL 19)
  # Its configuration files cannot put an option last, so ebb++ does.
  file(STRINGS tools/ebb.cfg options REGEX "^[^$]")
  list(JOIN options "\n" options)
  file(WRITE ${EBB_LIB_DIR}/ebb/ebb.cfg "${options}\n")
  set(EBB_LAST_OPTIONS " --start-no-unused-arguments -lebb_runtime --end-no-unused-arguments")
endif()
configure_file(tools/ebb++.in bin/ebb++ @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
               GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
configure_file(tools/ebb.pc.in lib/pkgconfig/ebb.pc @ONLY)

# ebb.cfg says why these links are needed.
file(MAKE_DIRECTORY ${EBB_LIB_DIR}/ebb/include)
foreach(folder IN ITEMS clad ebb)
  file(CREATE_LINK ../../../include/${folder} ${EBB_LIB_DIR}/ebb/include/${folder} SYMBOLIC)
endforeach()
foreach(library IN ITEMS ebb_runtime ebb_mpi)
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
                      LINK_DEPENDS "$<TARGET_OBJECTS:ebb_frontend>;$<TARGET_OBJECTS:ebb_stages>")
add_dependencies(ebb_loader ebb_frontend ebb_stages)

# Linking a target to Ebb::Ebb is all that it needs.
add_library(Ebb INTERFACE)
add_library(Ebb::Ebb ALIAS Ebb)
# Under Ninja, depending on a library does not wait for its link; depending on a custom target does.
add_custom_target(ebb_plugin_linked DEPENDS ebb_plugin)
add_dependencies(Ebb ebb_plugin_linked)
target_link_libraries(Ebb INTERFACE ebb_runtime)
target_compile_definitions(Ebb INTERFACE $<$<COMPILE_LANGUAGE:CXX>:EBB_EXPECTS_PLUGIN>)
target_compile_options(Ebb INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-fplugin=$<BUILD_INTERFACE:${EBB_LIB_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>/libebb_plugin.so>")

install(TARGETS Ebb EXPORT EbbPluginTargets)
install(EXPORT EbbPluginTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
install(TARGETS ebb_loader DESTINATION lib)
install(TARGETS ebb_plugin DESTINATION lib/ebb)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/ebb++ DESTINATION bin)
install(DIRECTORY ${EBB_LIB_DIR}/ebb DESTINATION lib PATTERN *.so EXCLUDE)
install(FILES ${EBB_LIB_DIR}/pkgconfig/ebb.pc DESTINATION lib/pkgconfig)
