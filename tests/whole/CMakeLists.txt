foreach(name IN ITEMS c errors links shared stand_ins)
  add_test(NAME whole/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR}/bin)
endforeach()
set_tests_properties(whole/c whole/errors PROPERTIES LABELS quick)
