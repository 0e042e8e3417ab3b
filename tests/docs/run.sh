#!/usr/bin/env bash
# run.sh PAGE.md HARNESS COMMAND...: runs all the code of a page. COMMAND builds and runs the harness.
set -euo pipefail
shopt -s nullglob
page=$1 harness=$2
name=$(basename -- "$page" .md)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$(dirname -- "$0")/extract.sh" "$work" "$page"
cd "$work"

fail() {
  echo "FAILED: $name.md: $1" >&2
  exit 1
}

snippets=("$name"/*.inc)
for snippet in "${snippets[@]}"; do
  grep -qsxF "#include \"$snippet\"" "$harness" || fail "$harness lacks the line: #include \"$snippet\""
done
if ((${#snippets[@]})); then "${@:3}" -I"$work"; fi

cd "$name/files"
for file in *.c *.h *.cpp *.hpp; do
  grep -qswF "$file" <(grep -s '^\$ ' ../session; tail -qn +2 ./*) || fail "no command or file uses $file"
done
[[ -f ../session ]] || exit 0

# The commands run in a folder that has only the page's files, and must print what the page shows.
sed -n 's/^\$ //p' ../session | while IFS= read -r command; do
  echo "\$ $command"
  bash -c "$command" </dev/null >../output 2>&1 || grep -q 'error' ../output || echo "(failed with no error message)"
  cat ../output
done >../actual
diff -u ../session ../actual || fail "its commands print something else"
