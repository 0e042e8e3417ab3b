# awk -v kernel=NAME -f resources.awk PTX PTXAS_REPORT: prints a Markdown row for each version of the kernel.
# Both inputs keep their mangled names.

function demangled(symbol, command, name) {
  command = "llvm-cxxfilt-22 '" symbol "'"
  command | getline name
  close(command)
  return name
}

function version_of(name) {
  if (index(name, kernel "(") == 1) return "plain"
  if (index(name, kernel "_by_hand(") == 1) return "by hand"
  if (index(name, "ebb::detail::cuda::derivative<") == 0) return ""
  if (name !~ /, 1024u, /) return ""  # The kernel without a limit on its registers is often empty.
  return name ~ /RunsOn\)3/ ? "Ebb, separate allocations" : name ~ /RunsOn\)2/ ? "Ebb, general" : ""
}

function number_before(words) {
  return match($0, "[0-9]+ " words) ? substr($0, RSTART, RLENGTH) + 0 : 0
}

# Counts each function that `symbol` calls once, directly or not.
function atomics_from(symbol, entry, total, count, names, i) {
  if ((entry, symbol) in counted) return 0
  counted[entry, symbol] = 1
  total = atomics[symbol]
  count = split(callees[symbol], names, " ")
  for (i = 1; i <= count; ++i) total += atomics_from(names[i], entry)
  return total
}

FNR == NR && /\.(entry|func) / {
  current = $0
  sub(/\([^(]*$/, "", current)
  sub(/.* /, "", current)
}
FNR == NR && /(^|[ \t])(atom|red)\./ { ++atomics[current] }
FNR == NR && /[ \t]call(\.uni)?[ \t]/ && match($0, /_[A-Za-z0-9_$]+/) {
  callees[current] = callees[current] " " substr($0, RSTART, RLENGTH)
}
FNR == NR { next }

# What follows an entry, up to the next, is about it and the functions that it calls.
/Compiling entry function/ {
  split($0, quoted, "'")
  version = version_of(demangled(quoted[2]))
  symbols[version] = quoted[2]
}
/bytes spill stores/ {
  stack[version] += number_before("bytes stack frame")
  spills[version] += number_before("bytes spill stores")
}
/Used [0-9]+ registers/ {
  registers[version] = number_before("registers")
  shared[version] = number_before("bytes smem")
}

END {
  count = split("plain;Ebb, separate allocations;Ebb, general;by hand", versions, ";")
  for (row = 1; row <= count; ++row) {
    version = versions[row]
    if (!(version in symbols)) {
      print "error: the PTX for " kernel " lacks the version '" version "'" >"/dev/stderr"
      exit 1
    }
    printf "| %s | %s | %d | %d | %d | %d | %d |\n", kernel, version, registers[version], spills[version], stack[version],
      atomics_from(symbols[version], symbols[version]), shared[version]
  }
}
