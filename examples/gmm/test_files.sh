#!/usr/bin/env bash
# Usage: test_files.sh CHECK FIT_GMM MAKE_GMM_INSTANCE
# Runs one of the checks below on the demo's handling of files.
set -euo pipefail

check=$1 fit_gmm=$2 make_gmm_instance=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$make_gmm_instance" 3 2 200 >plain.txt

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# All of the output but the timing.
results() {
  "$fit_gmm" "$1" | grep -v '^One gradient costs'
}

# Fits FILE, and tests an awk CONDITION on the log-likelihoods `first` and `last`.
expect_fit() {
  local file=$1 condition=$2
  "$fit_gmm" "$file" | tee output
  grep -q '^Gradient check: passed' output || fail "the gradient was not checked"
  grep -q '^One gradient costs [0-9.]* plain calls' output || fail "the cost was not printed"
  awk "/went from/ { first = \$(NF - 2); last = \$NF; met = $condition } END { exit !met }" output ||
    fail "the fit does not meet: $condition"
}

expect_error() {
  local file=$1 message=$2 status=0
  "$fit_gmm" "$file" >/dev/null 2>errors || status=$?
  ((status == 1)) || fail "exit status $status where '$message' was due"
  grep -qF -- "$message" errors || fail "expected '$message', but got: $(cat errors)"
}

expect_error_after_edit() {
  sed "$1" plain.txt >bad.txt
  expect_error bad.txt "$2"
}

# The points are standard normal, whose log-likelihood per point is about -1.5 log(2 pi e) = -4.26.
fits_instance() {
  expect_fit plain.txt 'first < last && last > -4.5 && last < -4'
}

# One Gaussian on the points 1 and 5 has variance 4, and so -log(8 pi e) / 2 per point, whatever the prior.
finds_closed_form_maximum() {
  printf '1 1 2\n0\n0\n0\n1\n5\n3.0 2\n' >two_points.txt
  expect_fit two_points.txt '(last + (log(8 * atan2(0, -1)) + 1) / 2) ^ 2 < 1e-10'
}

accepts_other_spellings() {
  sed 's/$/\r/' plain.txt >crlf.txt
  sed '1s/^/\xef\xbb\xbf/' plain.txt >byte_order_mark.txt
  sed 's/ /\t/g' plain.txt >tabs.txt
  sed G plain.txt >blank_lines.txt
  head -c -1 plain.txt >no_final_newline.txt
  cp plain.txt 'données à lire.txt'
  local file
  results plain.txt >expected
  for file in *.txt; do
    results "$file" | diff expected - || fail "$file gives other results"
  done
}

rejects_bad_files() {
  expect_error missing.txt 'missing.txt: No such file'
  expect_error . 'is a directory'
  expect_error_after_edit d 'ends too soon: expected the dimension'
  expect_error_after_edit '50,999d' 'bad.txt:49: the file ends too soon: expected one of the 600 coordinates of points'
  expect_error_after_edit '2s/.*/abc/' "bad.txt:2: expected one of the 2 log-weights that the sizes call for, but 'abc'"
  expect_error_after_edit '2s/.*/0,5/' "'0,5' is not a number"
  expect_error_after_edit '2s/.*/nan/' "'nan' is not finite"
  expect_error_after_edit '2s/.*/1e999/' "'1e999' is not finite"
  expect_error_after_edit '1s/.*/-3 2 200/' 'the dimension must be a whole number'
  expect_error_after_edit '1s/.*/3 0 200/' 'the number of components must be a whole number'
  expect_error_after_edit '1s/.*/3 2 200.5/' 'the number of points must be a whole number'
  expect_error_after_edit '1s/.*/3 2 99999999999/' 'the number of points must be a whole number'
  expect_error_after_edit '1s/.*/3 2 700000000/' 'the file ends too soon'
  expect_error_after_edit '208s/.*/0 0/' 'gamma must be positive'
  expect_error_after_edit '208s/.*/1 -1/' "the prior's m must be a whole number"
  expect_error_after_edit '208a junk' "bad.txt:209: unexpected 'junk'"
  expect_error_after_edit '50s/.*/1e300 1e300 1e300/' 'the objective overflows'
}

"$check"
