#!/usr/bin/env bash
# atomics.sh COMPILER [FLAG...]: each kernel's gradient for separate allocations has as many atomics as its comment says,
# and none uses the heap or a compare-and-swap loop. A loop over a tile needs no tape, and gathers its sums.
set -euo pipefail
source=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/atomics/kernels.cu
ptx=$("$@" -O2 --cuda-gpu-arch=sm_90 --cuda-device-only -S -o - "$source")

status=0
if grep -E 'malloc|atom\.[a-z.]*cas' <<<"$ptx"; then status=1; fi
while read -r kernel expected; do
  body=$(sed -n "/\.entry .*derivative.*[0-9]${kernel}P.*RunsOnE3/,/^}/p" <<<"$ptx")
  found=$(grep -cE '^\s*(atom|red)\.' <<<"$body" || true)
  if [[ -z $body || $found != "$expected" ]]; then
    echo "FAILED: $kernel has $found atomics, and not $expected"
    status=1
  fi
done < <(sed -n 's|^__global__ void \([a-z_]*\)(.*// atomics: \([0-9]*\).*|\1 \2|p' "$source")

explained=$("$@" -O2 --cuda-device-only -S -o /dev/null --explain "${source%/*}/tiled.cu" 2>&1 | sed -n '/separate allocations/,$p')
if [[ $explained != *"gathers these sums"* ]] || grep -E 'stores [0-9a]' <<<"$explained"; then
  echo "FAILED: the loop over a tile takes tape or does not gather: $explained"
  status=1
fi
exit "$status"
