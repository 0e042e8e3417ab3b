foreach(check clangd deb fetch_content install other_clang other_compiler without_plugin)
  add_test(NAME packaging.${check} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh)
  set(environment
      EBB_SOURCE_DIR=${PROJECT_SOURCE_DIR} EBB_BINARY_DIR=${PROJECT_BINARY_DIR}
      EBB_SCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/${check} CMAKE_COMMAND=${CMAKE_COMMAND}
      CPACK_COMMAND=${CMAKE_CPACK_COMMAND} EBB_VERSION=${PROJECT_VERSION} EBB_CLANG_MAJOR=${EBB_CLANG_MAJOR}
      CMAKE_GENERATOR=${CMAKE_GENERATOR} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
  set_tests_properties(packaging.${check} PROPERTIES LABELS packaging ENVIRONMENT "${environment}")
endforeach()

# It builds the plugin again, so it should start first.
set_tests_properties(packaging.fetch_content PROPERTIES COST 1000 PROCESSORS 2)
# Each installation writes the build tree's install_manifest.txt.
set_tests_properties(packaging.clangd packaging.deb packaging.install packaging.other_compiler
                     PROPERTIES RESOURCE_LOCK install_manifest)
