# The options under which Ebb's speed is measured.
set(EBB_FAST_OPTIONS -O3 -march=native -fno-math-errno)

# ebb_add_program(name [EXCLUDE_FROM_ALL] sources...) adds an executable that asks for derivatives. Its object code
# depends on the plugin, so it is rebuilt with the plugin and is kept out of the compiler cache.
function(ebb_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program EXCLUDE_FROM_ALL "" "")
  add_executable(${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE Ebb::Ebb)
  target_compile_options(${name} PRIVATE ${EBB_WARNINGS})
  set_target_properties(${name} PROPERTIES CXX_COMPILER_LAUNCHER "" EXCLUDE_FROM_ALL ${program_EXCLUDE_FROM_ALL})
  set_source_files_properties(${program_UNPARSED_ARGUMENTS} PROPERTIES
                              OBJECT_DEPENDS ${EBB_LIB_DIR}/ebb/libebb_compiler.so)
endfunction()
