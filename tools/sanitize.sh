#!/usr/bin/env bash
# Runs the tests of the native code under AddressSanitizer and UBSan.
#
#   tools/sanitize.sh [pytest arguments]      CMAKE_ARGS adds options to the build.
#
# The sanitized package goes in build/sanitize/site, apart from the ordinary build. Only the back
# ends that will run are compiled: those in PYOPS_TEST_BACKENDS, or else those that the ordinary
# build finds on this CPU.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$PWD/build/sanitize
site=$build/site

backends=${PYOPS_TEST_BACKENDS:-$(python -c 'import pyops; print(*pyops.cpu_capabilities())')}
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
# Tracking the scope of every inlined vector temporary would double the time to compile.
cmake -S . -B "$build" -G Ninja --log-level=WARNING \
  -DPYOPS_SANITIZE=ON -DCMAKE_CXX_FLAGS=-fno-sanitize-address-use-after-scope \
  -DPYOPS_CUDA=OFF -DPYOPS_BACKENDS="${backends//[ ,]/;}" \
  -DPython_EXECUTABLE="$(command -v python)" \
  -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${cmake_args[@]}"
MAKEFLAGS= cmake --build "$build"  # Ninja cannot share the job pipe of a make -j.
rm -rf "$site"
mkdir -p "$site"
find pyops -name '*.py' -o -name '*.pyi' -o -name py.typed | xargs cp --parents -t "$site"
cmake --install "$build" --prefix "$site" >/dev/null

library=$site/pyops/lib/libpyops_simd.so
if ! grep -q __ubsan_handle "$library"; then
  echo "$library was built without UBSan" >&2
  exit 1
fi

# ASan must be loaded first, and needs libstdc++ beside it to intercept exceptions. Python frees
# little at exit, so leak reports would be noise.
compiler=${CXX:-c++}
preload="$("$compiler" -print-file-name=libasan.so) $("$compiler" -print-file-name=libstdc++.so)"
# With -S, an editable install cannot hook the import of pyops; its folder still supplies the rest.
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
sanitized_python() {
  LD_PRELOAD=$preload PYTHONPATH=$site:$packages PYTHONSAFEPATH=1 \
    PYOPS_TEST_SCALE=${PYOPS_TEST_SCALE:-0.1} \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
    python -S "$@"
}

# An array that claims more memory than it has makes a kernel overrun it. ASan must notice.
report=$(sanitized_python -c '
import numpy as np, pyops
pyops.gather(np.lib.stride_tricks.as_strided(np.zeros(8), (9,)), [8])' 2>&1) || true
if [[ $report != *heap-buffer-overflow*pyops::* ]]; then
  printf 'AddressSanitizer missed a planted overrun:\n%s\n' "$report" >&2
  exit 1
fi

# A report ends the process, so pytest must leave the real stderr alone (--capture=sys). tests/vec
# needs a library of its own, and the kernels exercise the same primitives.
sanitized_python -c '
import sys, pyops, pytest
options = ["-q", "--capture=sys", "-m", "not host and not gpu", "--ignore=tests/vec"]
options += ["--ignore=tests/test_matrix.py"]
status = pytest.main([*options, *sys.argv[2:]])
with open("/proc/self/maps") as maps:
    loaded = {line.split(maxsplit=5)[5].strip() for line in maps if "libpyops_simd" in line}
if loaded != {sys.argv[1]}:
    sys.exit(f"the tests ran {loaded}, not the sanitized library")
sys.exit(status)' "$(realpath "$library")" "$@"
