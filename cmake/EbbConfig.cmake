include("${CMAKE_CURRENT_LIST_DIR}/EbbCompiler.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/EbbTargets.cmake")
