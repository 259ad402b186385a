#!/usr/bin/env bash
# Usage: release.sh [FOLDER]
#
# Writes poplake-VERSION-HOST.tar.gz into FOLDER, by default target/dist, and prints its path. Needs cargo and jq.
# POPLAKE names a binary to pack; without it, one is built.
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

cargo metadata --locked --format-version 1 --filter-platform "$host" --manifest-path "$root/Cargo.toml" >"$metadata"
if [[ -z ${POPLAKE:-} ]]; then
    cargo build --locked --release --manifest-path "$root/Cargo.toml"
    POPLAKE=$(jq -r .target_directory "$metadata")/release/poplake
fi
version=$("$POPLAKE" --version)
name=poplake-${version##* }-$host
share=$stage/$name/share

mkdir -p "$out" "$stage/$name/bin" \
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
