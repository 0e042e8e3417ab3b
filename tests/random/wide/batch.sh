#!/usr/bin/env bash
# batch.sh EBB++ FOLDER SEED,... -OLEVEL [FLAG...]: compiles these programs of the folder as one file, and runs them.
# Prints `SEED VERDICT DETAIL` for each.
set -euo pipefail
ebb=$1 folder=$2 seeds=${3//,/ }
shift 3
flags=("$@")
here=$(cd -- "$(dirname -- "$0")" && pwd)
name=batch_${seeds%% *}
cd "$folder"
trap 'rm -f "$name" "$name".*' EXIT

# Reads the compiler's messages. Only Ebb's refusals have a note that leads back to the request, and so to the seed.
errors_by_seed() {
  awk '
    function seed_of(line) {
      return line ~ /^(\.\/)?[0-9]+\.cpp:[0-9]+:[0-9]+: / ? substr(line, match(line, /[0-9]/)) + 0 : ""
    }
    function flush() {
      if (seed != "" && (!(seed in verdicts) || verdicts[seed] ~ /^refused/ && verdict != "refused"))
        verdicts[seed] = verdict " " text
    }
    /(^|: )(fatal )?error: / {
      flush()
      text = $0; seed = seed_of($0); verdict = "rejected"
      is_located = seed != "" || /(prelude\.hpp|library\.cpp):[0-9]+:/
      next
    }
    seed == "" { seed = seed_of($0) }
    /note: in .* requested here/ && !/instantiation/ { verdict = is_located ? "refused" : "unlocated" }
    /note: this is a fault in Ebb/ { verdict = "rejected" }
    END { flush(); for (seed in verdicts) print seed, verdicts[seed] }'
}

# One compilation names every refused program, and the rest are compiled again. A crash or a hang is found by halving.
judge() {
  (($# > 0)) || return 0
  local status=0 errors seed rest=()
  printf '#include "%s.cpp"\n' "$@" >"$name.cpp"
  # A fused product would round differently in the plain call.
  (ulimit -c 0 -t $((10 + $# / 2)) -v 4000000 && exec "$ebb" -w -ffp-contract=off -ferror-limit=0 \
    -fno-caret-diagnostics -fno-crash-diagnostics -I"$here" -include-pch "prelude${flags[0]}.pch" "${flags[@]}" \
    "$EBB_RANDOM_BODIES" "$name.cpp" judge.o trial.o library.o -o "$name") 2>"$name.log" || status=$?
  if ((status == 0)); then
    "./$name" 2>/dev/null
    return
  fi
  errors=$(errors_by_seed <"$name.log")
  if ((status == 1)) && [[ -n $errors ]] && ! grep -q 'PLEASE submit' "$name.log"; then
    echo "$errors"
    for seed; do [[ $'\n'$errors == *$'\n'"$seed "* ]] || rest+=("$seed"); done
    judge "${rest[@]}"
  elif (($# > 1)); then
    judge "${@:1:$# / 2}"
    judge "${@:$# / 2 + 1}"
  else
    echo "$1 compiler crashes, hangs or cannot link, with status $status: $(head -n 1 "$name.log")"
  fi
}

# shellcheck disable=SC2086 # The seeds are numbers.
judge $seeds >"$name.verdicts"
mv "$name.verdicts" "verdicts_$name"
