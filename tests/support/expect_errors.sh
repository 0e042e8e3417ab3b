#!/usr/bin/env bash
# expect_errors.sh FILE COMPILER [FLAG...]: the errors must be those that FILE's comments announce. The file
# stores no bodies, so that no error waits for a link.
set -euo pipefail
file=$1
shift
if output=$("$@" -fplugin-arg-ebb-omit-bodies -fno-caret-diagnostics -ferror-limit=0 -c -o /dev/null "$file" 2>&1); then
  echo "$file compiled"
  exit 1
fi
echo "$output"

status=0
complain() {
  echo "FAILED: $1"
  status=1
}

announced=0
while IFS=: read -r line _ words; do
  announced=$((announced + 1))
  words=${words# }
  grep -F "$(basename "$file"):$line:" <<<"$output" | grep ': error: ' | grep -qF -- "${words% }" ||
    complain "no error on line $line says '$words'"
done < <(grep -noP '// error: .*?(?= //|$)' "$file")
while read -r words; do
  grep -qF -- "$words" <<<"$output" || complain "no note says '$words'"
done < <(sed -n 's|^// also: ||p' "$file")
[ "$(grep -c 'error: ' <<<"$output")" -eq "$announced" ] || complain "there are not $announced errors"
exit "$status"
