add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_SOURCE_DIR} ${EBB_LAYERS})
set_tests_properties(layers PROPERTIES LABELS quick)
