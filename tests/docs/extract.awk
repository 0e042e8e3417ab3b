# Splits the fenced blocks of a page into files, in the folder that the environment's FOLDER names:
#   a block that starts with "// NAME.cpp" or "# CMakeLists.txt"   files/NAME.cpp
#   every console block                                            session
#   each paragraph of any other C++ block                          HEADING_N.inc
BEGIN { folder = ENVIRON["FOLDER"] }

# A comment such as "y is 12, x is {1, 2}" becomes assertions.
function assertions(line,    comment, code, claim) {
  if (!match(line, /;  +\/\/ /)) return ""
  comment = substr(line, RSTART + RLENGTH)
  while (match(comment, /[A-Za-z_][][A-Za-z_0-9.]* is (-?[0-9]+(\.[0-9]+)?|[{][-0-9., ]+[}])/)) {
    split(substr(comment, RSTART, RLENGTH), claim, " is ")
    code = code "check::stated(" claim[1] ", " claim[2] ", \"" claim[1] "\"); "
    comment = substr(comment, RSTART + RLENGTH)
  }
  return code
}

/^ *```/ {
  is_inside = !is_inside
  language = is_inside ? tolower(substr($0, index($0, "```") + 3)) : ""
  is_first = is_after_blank = 1
  whole_file = ""
  next
}

!is_inside && /^#+ / {
  heading = $1 == "#" ? "top" : tolower(substr($0, length($1) + 2))
  gsub(/[^a-z0-9]+/, "_", heading)
}

!is_inside { next }

is_first && /^(\/\/|#) [A-Za-z_]+\.(c|h|cpp|hpp|txt)$/ { whole_file = folder "/files/" $2 }
{ is_first = 0 }

whole_file != "" { print >whole_file; next }

language == "console" { print >(folder "/session") }

language ~ /^(cpp|c\+\+|cxx|cc|cuda)$/ {
  if (is_after_blank && /^[^ ]/) snippet = folder "/" heading "_" (++paragraphs[heading]) ".inc"
  is_after_blank = $0 == ""
  place = "#line " FNR " \"" page "\"\n"
  print place $0 >snippet
  if (assertions($0) != "") print place assertions($0) >snippet
}
