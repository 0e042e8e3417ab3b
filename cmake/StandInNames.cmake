# Writes the `names` of all stand-ins to OUTPUT, as a list of string literals. Macros make some of them, so CLANG first
# preprocesses the headers under INCLUDE.
execute_process(COMMAND ${CLANG} -std=c++17 -E -P -I${INCLUDE} ${INCLUDE}/ebb/detail/stand_ins/all.hpp
                OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "const char\\* names =[^;]+" names "${text}")
list(TRANSFORM names REPLACE "const char\\* names =" "")
list(JOIN names ",\n" names)
file(WRITE ${OUTPUT} "${names}\n")
