#!/usr/bin/env bash
# old_toolkit.sh COMPILER [FLAG...]: a toolkit that calls itself CUDA 11.8 must give one error, which names the remedy.
set -euo pipefail
output=$("$@" --cuda-host-only -fsyntax-only -fno-caret-diagnostics -x cuda - 2>&1 <<END || true
#undef CUDART_VERSION
#define CUDART_VERSION 11080
#include <ebb/cuda.hpp>
END
)
echo "$output"
[[ $(grep -c 'error: ' <<<"$output") == 1 && $output == *'needs CUDA 12.0 or later'*--cuda-path* ]]
