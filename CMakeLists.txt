cmake_minimum_required(VERSION 3.25)
project(Ebb VERSION 0.1.0 LANGUAGES C CXX)

option(EBB_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EBB_WARNINGS_AS_ERRORS "Treat warnings in Ebb's own code as errors" OFF)

include(cmake/EbbCompiler.cmake)
find_package(LLVM ${EBB_CLANG_MAJOR}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${EBB_CLANG_MAJOR})

set(EBB_WARNINGS -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${EBB_WARNINGS_AS_ERRORS}>:-Werror>)

# The build tree has the layout of an installed one, so that ebb++ works in both.
set(EBB_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(EBB_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang++)
configure_file(tools/ebb++.in bin/ebb++ @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
               GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
configure_file(tools/ebb.cfg lib/ebb.cfg COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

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

install(TARGETS Ebb ebb_runtime EXPORT EbbTargets DESTINATION lib)
install(TARGETS ebb_plugin DESTINATION lib)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/ebb++ DESTINATION bin)
install(FILES tools/ebb.cfg DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/ebb)
install(EXPORT EbbTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(EbbConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/EbbConfig.cmake cmake/EbbCompiler.cmake ${PROJECT_BINARY_DIR}/EbbConfigVersion.cmake
        DESTINATION lib/cmake/Ebb)

if(EBB_BUILD_TESTS)
  enable_testing()
  include(cmake/EbbPrograms.cmake)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
