#!/usr/bin/env bash
# A project gets Ebb from a git URL through FetchContent.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"

# A repository of its own has the working tree's uncommitted changes too.
mkdir repository
cp -r "$EBB_SOURCE_DIR"/{CMakeLists.txt,LICENSE,*.md,cmake,docs,examples,include,src,tools} repository
export GIT_CONFIG_GLOBAL=/dev/null
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit --quiet --message='Add Ebb'

# The clone's files are always new, which ccache would take for a reason to distrust them.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime
cp -r "$EBB_SOURCE_DIR/tests/packaging/fetching" .
"$CMAKE_COMMAND" -S fetching -B build -DEBB_URL="file://$PWD/repository" -DEBB_LAUNCHER="$(command -v ccache || true)" \
  -DEBB_CLANG_MAJOR="$EBB_CLANG_MAJOR"
# Only the projects' own targets are named, so Ebb::Ebb must bring in all that they need.
"$CMAKE_COMMAND" --build build --parallel 2 --target in_c app
build/in_c
build/consumer/app
