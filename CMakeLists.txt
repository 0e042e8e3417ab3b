cmake_minimum_required(VERSION 3.25)
project(Ebb VERSION 0.2.0 DESCRIPTION "Automatic differentiation for C and C++" LANGUAGES C CXX)

option(EBB_BUILD_PLUGIN "Build the Clang plugin and ebb++. Without them, any compiler will do and LLVM is not needed" ON)
option(EBB_BUILD_TESTS "Build the tests, examples and benchmarks, which need the plugin" ${PROJECT_IS_TOP_LEVEL})
option(EBB_WARNINGS_AS_ERRORS "Treat warnings in Ebb's own code as errors" OFF)
string(COMPARE EQUAL ${PROJECT_IS_TOP_LEVEL} OFF is_fetched)
option(EBB_UNITY_BUILD "Compile each of the plugin's folders as one file, which is faster if it is built only once" ${is_fetched})
set(EBB_CLANG_MAJOR 22 CACHE STRING "The Clang that the plugin is built for: 22 or 19")

set(EBB_WARNINGS -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${EBB_WARNINGS_AS_ERRORS}>:-Werror>)

# The build tree has the layout of an installed one, so that ebb++ works in both.
set(EBB_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/doc/ebb)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/doc/ebb/docs SYMBOLIC)

include(cmake/EbbLibraries.cmake)
if(EBB_BUILD_PLUGIN)
  include(cmake/EbbPlugin.cmake)
endif()

install(DIRECTORY include/ DESTINATION include)
install(FILES LICENSE README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/ebb)
install(DIRECTORY docs examples DESTINATION share/doc/ebb PATTERN CMakeLists.txt EXCLUDE PATTERN *.sh EXCLUDE)
install(EXPORT EbbTargets NAMESPACE Ebb:: DESTINATION lib/cmake/Ebb)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(EbbConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/EbbConfig.cmake ${PROJECT_BINARY_DIR}/EbbConfigVersion.cmake DESTINATION lib/cmake/Ebb)

if(PROJECT_IS_TOP_LEVEL AND EBB_BUILD_PLUGIN)
  include(cmake/EbbPackage.cmake)
endif()

if(EBB_BUILD_TESTS AND EBB_BUILD_PLUGIN)
  enable_testing()
  include(cmake/EbbPrograms.cmake)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
