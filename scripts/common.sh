# shellcheck shell=bash
# What the scripts share: installing Debian packages, and configuring and building build/.
# With EBB_CLANG=19 they build for that Clang, in build-19/.
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
clang_major=${EBB_CLANG:-22}
case $clang_major in
  22) build_dir=$root/build ;;
  19) build_dir=$root/build-19 ;;
  *)
    echo "error: EBB_CLANG is '$clang_major', but Ebb supports only 19 and 22" >&2
    exit 2
    ;;
esac

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "note: this system is not Debian; assuming that it has the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || echo "note: apt-get update failed; trying with the lists at hand" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Arguments go to CMake.
configure() {
  # Debian installs one version of libomp at a time, and Clang 19 can use that of 22.
  local openmp=libomp-22-dev
  is_installed $openmp || openmp=libomp-$clang_major-dev
  install_packages "clang-$clang_major" "libclang-$clang_major-dev" "libclang-cpp$clang_major-dev" \
    "llvm-$clang_major-dev" "llvm-$clang_major-tools" zlib1g-dev cmake ninja-build ccache git \
    libopenmpi-dev openmpi-bin libmpich-dev mpich "$openmp"
  cmake -S "$root" --preset "clang-$clang_major" --log-level=WARNING "$@"
}

# Builds the named targets, and what ebb++ needs.
build() {
  cmake --build "$build_dir" --parallel "$(nproc)" --target ebb_plugin ebb_runtime ebb_mpi "$@"
}

# Prints the folder of the CUDA toolkit that `configure` found, or nothing.
cuda_toolkit() {
  sed -n 's/^EBB_CUDA_TOOLKIT:INTERNAL=//p' "$build_dir/CMakeCache.txt"
}

python_dir=$root/build/python

# Installs packages that Debian lacks from PyPI, into an environment of the build's own.
install_python_packages() {
  install_packages python3-venv
  [[ -x $python_dir/bin/pip ]] || python3 -m venv "$python_dir"
  "$python_dir/bin/pip" install --quiet --disable-pip-version-check "$@"
}

adept_dir=$build_dir/adept

# The tools that the benchmarks compare with. Adept is only on conda-forge, and is left out if it cannot be had.
install_peers() {
  install_packages libadolc-dev libcolpack-dev libceres-dev libtrilinos-sacado-dev libtrilinos-kokkos-dev
  [[ -d $adept_dir/include ]] || micromamba create -y -q -p "$adept_dir" -c conda-forge adept ||
    echo "note: Adept is left out, since micromamba could not install it from conda-forge" >&2
}

# Prints the files that match the patterns and that git does not ignore, relative to the root, each ended by a NUL.
project_files() {
  local file
  git -C "$root" ls-files -z --cached --others --exclude-standard -- "$@" | while IFS= read -r -d '' file; do
    if [[ -f $root/$file ]]; then printf '%s\0' "$file"; fi
  done
}
