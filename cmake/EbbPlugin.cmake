# The plugin, ebb++, and Ebb::Ebb.
include(cmake/EbbCompiler.cmake)
find_package(LLVM ${EBB_CLANG_MAJOR}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${EBB_CLANG_MAJOR})

set(EBB_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang++)
configure_file(tools/ebb++.in bin/ebb++ @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
               GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
configure_file(tools/ebb.cfg lib/ebb.cfg COPYONLY)

add_subdirectory(src)

# Linking a target to Ebb::Ebb is all that it needs.
add_library(Ebb INTERFACE)
add_library(Ebb::Ebb ALIAS Ebb)
# Under Ninja, depending on a library does not wait for its link; depending on a custom target does.
add_custom_target(ebb_plugin_linked DEPENDS ebb_plugin)
add_dependencies(Ebb ebb_plugin_linked)
target_link_libraries(Ebb INTERFACE ebb_runtime)
target_compile_options(Ebb INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-fplugin=$<BUILD_INTERFACE:${EBB_LIB_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>/libebb_plugin.so>")

install(TARGETS Ebb EXPORT EbbPluginTargets)
install(EXPORT EbbPluginTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
install(TARGETS ebb_plugin DESTINATION lib)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/ebb++ DESTINATION bin)
install(FILES tools/ebb.cfg DESTINATION lib)
