#!/usr/bin/env bash
# Usage: release.sh [FOLDER]
#
# Writes poplake-VERSION-HOST.tar.gz and the Python wheel into FOLDER, by default target/dist, and prints the
# archive's path. Both are stripped, and start on glibc 2.28. Needs cargo, jq, binutils and unzip, and
# `pip install maturin cargo-zigbuild ziglang`. With POPLAKE set, it only packs that binary into the archive.
set -euo pipefail

root=$(cd -P "$(dirname "$0")/.." && pwd)
out=${1:-$root/target/dist}
host=$(rustc --print host-tuple)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
metadata=$stage/metadata.json

# One line for each crate of others that the binary depends on, leaving out test and build dependencies.
embedded_crates() {
    jq -r '
        (.resolve.nodes | INDEX(.id) | map_values([.deps[] | select(any(.dep_kinds[]; .kind == null)) | .pkg])) as $uses
        | def closure: (. + [$uses[.[]][]] | unique) as $more | if $more == . then . else $more | closure end;
        ([.resolve.root] | closure | INDEX(.)) as $embedded
        | .packages[] | select($embedded[.id] and .source)
        | [
            "\(.name) \(.version): \(.license // "see its licence file")",
            (.manifest_path | rtrimstr("/Cargo.toml")),
            ([.repository // empty] + .authors | join(", "))
        ] | @tsv' "$metadata"
}

# Crates that bundle C code keep its licence further down.
licences() {
    local title folder origin file
    while IFS=$'\t' read -r title folder origin; do
        printf '======== %s\n%s\n\n' "$title" "$origin"
        find "$folder" -maxdepth 4 -type f ! -name '*.rs' \
            \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) |
            sort | while read -r file; do
            printf -- '-------- %s\n%s\n\n' "${file#"$folder"/}" "$(<"$file")"
        done
    done
}

check_glibc() {
    local newest
    newest=$(objdump --dynamic-syms "$1" | grep -o 'GLIBC_2[0-9.]*' | sort --version-sort | tail -n 1)
    if [[ $(printf '%s\n' "$newest" GLIBC_2.28 | sort --version-sort | tail -n 1) != GLIBC_2.28 ]]; then
        echo "$1 needs $newest" >&2
        exit 1
    fi
}

cargo metadata --locked --format-version 1 --filter-platform "$host" --manifest-path "$root/Cargo.toml" >"$metadata"
mkdir -p "$out"
if [[ -z ${POPLAKE:-} ]]; then
    # Only the last link differs from a plain build, so one that is already there is reused.
    (cd "$root/deploy/python" && maturin build --release --compatibility manylinux_2_28 --out "$stage/wheel" \
        -- -C "linker=$root/deploy/portable-linker.sh") >&2
    unzip -q -j "$stage"/wheel/*.whl '*/scripts/poplake' -d "$stage"
    POPLAKE=$stage/poplake
    check_glibc "$POPLAKE"
    cp "$stage"/wheel/*.whl "$out"
fi
version=$("$POPLAKE" --version)
name=poplake-${version##* }-$host
share=$stage/$name/share

mkdir -p "$stage/$name/bin" \
    "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,man/man1,doc/poplake}
strip -o "$stage/$name/bin/poplake" "$(command -v "$POPLAKE")"
"$POPLAKE" reference completions bash >"$share/bash-completion/completions/poplake"
"$POPLAKE" reference completions zsh >"$share/zsh/site-functions/_poplake"
"$POPLAKE" reference completions fish >"$share/fish/vendor_completions.d/poplake.fish"
"$POPLAKE" reference man >"$share/man/man1/poplake.1"
cp -R "$root"/{LICENSE,doc,deploy} "$share/doc/poplake"
embedded_crates | licences >"$share/doc/poplake/THIRD-PARTY-LICENSES"

tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
echo "$out/$name.tar.gz"
