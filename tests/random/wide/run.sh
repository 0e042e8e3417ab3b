#!/usr/bin/env bash
# run.sh EBB++ GENERATOR FIRST COUNT [JOBS]: judges programs of the wide grammar, each of which must be right or refused.
# With EBB_RANDOM_VERBOSE=1 it also lists the refusals. With EBB_RANDOM_LINKED=1 the library is not opaque, and the
# link step differentiates it.
set -euo pipefail
ebb=$(realpath -- "$1") generator=$2 first=$3 count=$4 jobs=${5:-1}
here=$(cd -- "$(dirname -- "$0")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

export EBB_CACHE_DIR='' EBB_RANDOM_BODIES=--omit-bodies
[[ ${EBB_RANDOM_LINKED:-0} == 0 ]] || EBB_RANDOM_BODIES=-w

# Each program has a file of its own, so that an error's place names its seed.
"$generator" --wide "$first" "$count" |
  awk -v folder="$folder" '/^\/\/ seed / { close(file); file = folder "/" $3 ".cpp"; print } { print >file }' >"$folder/index"
(cd "$folder" && "$ebb" "$EBB_RANDOM_BODIES" -c "$here"/{judge,trial,library}.cpp)
for level in -O0 -O2; do
  "$ebb" -w -ffp-contract=off $level -fpch-instantiate-templates -x c++-header "$here/prelude.hpp" \
    -o "$folder/prelude$level.pch"
done

# Like programs go into one batch, where they share instantiations of Ebb's templates. That also keeps refusals
# together, each of which makes its batch compile twice. The first four features seldom matter to either.
awk '{
    count = split($5, names, ",")
    options = $6
    for (i = 7; i <= NF; ++i) options = options " " $i
    print options "\t" $4 "\t" count "\t" names[5] "\t" names[1] "\t" names[6] "\t" $3
  }' "$folder/index" | LC_ALL=C sort |
  awk -F '\t' -v size=60 '
    function flush() { if (members) print substr(seeds, 2), options; seeds = ""; members = 0 }
    $1 != options || members == size { flush() }
    { options = $1; seeds = seeds "," $NF; ++members }
    END { flush() }' |
  xargs -L 1 -P "$jobs" "$here/batch.sh" "$ebb" "$folder" || echo "a batch did not finish" >&2

sort -n "$folder"/verdicts_* |
  awk -v lists_all="${EBB_RANDOM_VERBOSE:-0}" -f "$here/report.awk" "$folder/index" -
