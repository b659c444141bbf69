#!/bin/sh
# Builds a code object with Debian's clang-22 and lld-22, and no ROCm. Its DWARF places the sources in /kernels.
# Usage: build.sh SOURCE TARGET OUTPUT [CLANG_OPTION...]
set -eu
source=$(realpath "$1") target=$2 output=$3
shift 3
exec clang-22 -x hip "$source" --offload-arch="$target" --offload-device-only --no-gpu-bundle-output \
    -nogpuinc -nogpulib -fuse-cuid=none -O3 -g -o "$output" \
    -ffile-prefix-map="$(dirname "$source")=/kernels" -fdebug-compilation-dir=/kernels "$@"
