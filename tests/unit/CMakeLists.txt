# These tests call the parts of the plugin and the runtime that need no program to differentiate.
add_custom_target(unit_tests ALL)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE ebb_storage ebb_runtime LLVM)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -fexceptions) # The assertions of the tests catch.
  set_target_properties(unit_${name} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  add_dependencies(unit_tests unit_${name})
  add_test(NAME unit/${name} COMMAND unit_${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS quick)
endforeach()
