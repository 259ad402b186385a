#!/usr/bin/env bash
# A linker for rustc whose programs start on glibc 2.28, that of RHEL 8. Needs `pip install cargo-zigbuild ziglang`.
set -euo pipefail

exec cargo-zigbuild zig cc -- -target "$(uname -m)-linux-gnu.2.28" "$@"
