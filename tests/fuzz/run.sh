#!/usr/bin/env bash
# Usage: run.sh [SECONDS [TARGET...]]
#
# Runs cargo fuzz on each target, one per core, for ten minutes by default, and fails if any finds something.
# The build, corpora, logs and findings stay in FUZZ_WORK. A TMPDIR in memory speeds it up.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=${FUZZ_WORK:-$HOME/.cache/poplake/fuzz}
seconds=${1:-600}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
    mapfile -t targets < <(basename -s .rs "$here"/fuzz_targets/*.rs)
fi
options=(--fuzz-dir "$work/package" --sanitizer none --debug-assertions)

# cargo fuzz wants binaries, and the manifest here says why it has examples.
build() {
    mkdir -p "$work/package"
    sed -e 's/^\[\[example]]/[[bin]]/' -e "s|path = \"|&$here/|" -e "/^\[dependencies]/i [lib]\npath = \"$here/src/lib.rs\"" \
        "$here/Cargo.toml" >"$work/package/Cargo.toml"
    cp "$here/Cargo.lock" "$work/package"
    cargo fuzz build "${options[@]}"
}

# seed TARGET FILE...: the start of each file, divided by form feeds, in the order of the target's names.
seed() {
    local corpus=$work/corpus/$1 file
    mkdir -p "$corpus"
    for file in "${@:2}"; do
        if [[ -f $file ]]; then gzip -dcf "$file" | sed -n 1,150p; fi
        printf '\f'
    done >"$corpus/seed-${2//\//-}-$#"
}

# seed_otf2 ARCHIVE: the start of each of its files, in the order of the target's names.
seed_otf2() {
    local file
    mkdir -p "$work/corpus/otf2"
    for file in "$1"/traces.{otf2,def} "$1"/traces/{0,1,4294967296}.{def,evt}; do
        if [[ -f $file ]]; then head -c 16384 "$file"; fi
        printf '<next>'
    done >"$work/corpus/otf2/seed-${1##*/}"
}

seed_all() (
    cd "$here/../traces"
    for trace in quirks/*/*.prv recorded/*/*.prv.gz; do
        seed prv "$trace"
        seed labels "$trace" "${trace%.prv*}".{pcf,row}
    done
    for sts in other/projections/*.sts quirks/*/*.sts; do
        seed projections "$sts" "${sts%.sts}".{0,1}.log
    done
    for anchor in otf2/*/traces.otf2; do
        seed_otf2 "${anchor%/*}"
    done
    seed projections_summary other/projections-summary/ring.{sum.sts,0.sum,1.sum}
    seed tau other/tau/profile.{0,1}.0.0
    seed tau none none other/tau-multi/MULTI__{TIME,PAPI_TOT_INS,PAPI_TOT_CYC}/profile.0.0.0
    seed maqao other/maqao/shared/run_0/{global_metrics,local_vars,expert_loops}.csv \
        other/maqao/shared/lprof_npsu_run_0/lprof_{categorization,{functions,loops}_alpha_99_99}.csv
    for json in other/{talp,basicanalysis}/*.json; do
        seed summary_json "$json"
    done
    mkdir -p "$work/corpus/settings"
    printf '%s\n' 1.5s 90d 12.5GB/s 2025-03-01T12:00:00Z 'cycles = 7' 60,85 >"$work/corpus/settings/values"
    seed summary_csv other/basicanalysis/{rawdata,modelfactors}.csv
)

fuzz() {
    local TIMEFORMAT='%U s user, %S s system'
    # A finding is reported by its file.
    time cargo fuzz run "${options[@]}" "$1" "$work/corpus/$1" -- -artifact_prefix="$work/findings/$1-" \
        -max_total_time="$seconds" -timeout=120 -max_len=16384 -print_final_stats=1 || true
}

cd "$here"
build
seed_all
mkdir -p "$work/findings"
for target in "${targets[@]}"; do
    while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n; done
    RAYON_NUM_THREADS=2 fuzz "$target" >"$work/$target.log" 2>&1 &
done
wait
for target in "${targets[@]}"; do
    executions=$(awk '/number_of_executed_units/ { print $2 }' "$work/$target.log")
    echo "$target: $executions executions, $(tail -n 1 "$work/$target.log")"
done
! find "$work/findings" -type f ! -name '*-slow-unit-*' | grep .
