# Reads the programs' first lines and then their verdicts. Prints the failures and the totals, and fails if a program
# did, or if too many were refused or could not be compared.
function share(part, whole) { return sprintf("%d of %d (%.1f%%)", part, whole, whole ? 100 * part / whole : 0) }

# A refusal's message without its place, names and numbers, so that like refusals are counted together.
function cause_of(line,    stage) {
  sub(/^[0-9]+ refused /, "", line)
  stage = sub(/^[^ ]*: error: /, "", line) ? "compiling: " : "running: "
  gsub(/[^ ]+\.[ch]pp:[0-9]+(:[0-9]+)?:? ?/, "", line)
  line = " " line
  gsub(/ '[^']*'/, " NAME", line)
  gsub(/[0-9]+/, "N", line)
  return stage substr(line, 2, 130)
}

function sorted(line, keys) {
  fflush()
  print line | (sorter = "sort " keys)
}

$1 == "//" { opacity[$3] = $4; features[$3] = $5; ++programs; next }

{
  seed = $1
  judged[seed] = 1
  kind = $2 ~ /^(right|refused|rough)$/ ? $2 : "failed"
  ++count[kind]
  ++count[opacity[seed]]
  ++count[opacity[seed], kind]
  for (i = split(features[seed], names, ","); i > 0; --i) {
    ++uses[names[i]]
    ++count[names[i], kind]
    if (kind == "failed" && !(names[i] in first_failure)) first_failure[names[i]] = seed
  }
  if (kind == "refused") {
    cause = cause_of($0)
    # A seed without an opaque call is the more useful example.
    if (!(cause in example) || (opacity[seed] == "visible" && !count[cause, 1])) example[cause] = seed
    ++count[cause, opacity[seed] == "visible"]
  }
  if (kind == "failed" || (lists_all && kind != "right"))
    print (kind == "failed" ? "FAILED: " : "") "seed " $0 " [" features[seed] "]"
}

END {
  for (seed in opacity)
    if (!(seed in judged)) { print "FAILED: seed " seed " has no verdict"; ++count["failed"] }

  printf "\n%-24s %8s %8s %8s %14s\n", "feature", "programs", "refused", "failed", "first failure"
  for (name in uses)
    sorted(sprintf("%-24s %8d %8d %8d %14s", name, uses[name], count[name, "refused"], count[name, "failed"],
                   first_failure[name]), "")
  close(sorter)

  printf "\n%14s %12s %10s  %s\n", "no opaque call", "opaque call", "example", "cause of the refusal"
  for (cause in example)
    sorted(sprintf("%14d %12d %10d  %s", count[cause, 1], count[cause, 0], example[cause], cause), "-k1,1nr -k2,2nr")
  close(sorter)

  printf "\n%d programs: %d right, %d refused, %d too rough for differences, %d failed\n",
         programs, count["right"], count["refused"], count["rough"], count["failed"]
  print "refused without an opaque call: " share(count["visible", "refused"], count["visible"])
  print "refused with an opaque call: " share(count["harmless", "refused"] + count["hiding", "refused"],
                                              count["harmless"] + count["hiding"])
  print "  where no derivative passes through it: " share(count["harmless", "refused"], count["harmless"])
  # A share says little about a small sample.
  if (programs >= 1000 && count["visible", "refused"] >= 0.05 * count["visible"])
    weakness = "of the programs without an opaque call were refused"
  if (count["rough"] >= 5 && count["rough"] >= 0.05 * programs) weakness = "of the programs were too rough"
  if (weakness) print "FAILED: 5% or more " weakness
  if (count["failed"]) print "To study a program, run: scripts/random --alone SEED"
  exit count["failed"] > 0 || weakness != ""
}
