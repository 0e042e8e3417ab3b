# shellcheck shell=bash
# Leaves a packaging test in an empty folder with a copy of the consumer project. CMakeLists.txt sets the environment.
set -euo pipefail

rm -rf "${EBB_SCRATCH_DIR:?}"
mkdir -p "$EBB_SCRATCH_DIR"
cd "$EBB_SCRATCH_DIR"
cp -r "$EBB_SOURCE_DIR/tests/packaging/consumer" .

# Arguments go to CMake.
configure_consumer() {
  "$CMAKE_COMMAND" -S consumer -B build "$@"
}

# Only the consumer's own target is named, so Ebb::Ebb must bring in all that it needs.
build_and_run_consumer() {
  "$CMAKE_COMMAND" --build build --parallel 2 --target app
  build/app
}
