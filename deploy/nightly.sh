#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat >&2 <<'END'
Usage: nightly.sh all TRACE... [FLAG...]      ingest, check and, on the base branch, publish and upkeep
       nightly.sh ingest TRACE... [FLAG...]   the flags are those of `poplake ingest`
       nightly.sh check | publish | upkeep

  POPLAKE_LAKE        the lake (required)
  NIGHTLY_APP         the runs' app label (required)
  NIGHTLY_MACHINE     their machine label [default: the Slurm cluster, else none]
  NIGHTLY_BASE        the branch that others are compared with [default: the repository's, else main]
  NIGHTLY_BY          labels that set histories apart, such as deck; `name` is the trace's file name
  NIGHTLY_THRESHOLDS  a thresholds file for check
  NIGHTLY_MAX_AGE     fails if a history's newest run is older, or it has missed a night
  NIGHTLY_RESULTS     the folder for check.md and check.xml [default: nightly-results]
  NIGHTLY_SITE        the folder or URL of the history site [default: no site]
  NIGHTLY_RETAIN      older runs keep only their metrics [default: 90d]
  POPLAKE             the binary [default: poplake]

Exit status: 0 no regression, 1 a regression, 2 bad usage, 3 a trace or the lake could not be used, or
something could not be judged.
END
    exit 2
}

[[ $# -gt 0 && -n ${POPLAKE_LAKE:-} && -n ${NIGHTLY_APP:-} ]] || usage
poplake=${POPLAKE:-poplake}
results=${NIGHTLY_RESULTS:-nightly-results}
machine=${NIGHTLY_MACHINE:-${SLURM_CLUSTER_NAME:-}}

found=$("$poplake" auto-labels ${NIGHTLY_BASE:+"--base-branch=$NIGHTLY_BASE"})
found_as() { sed -n "s/^$1=//p" <<<"$found"; }
base=$(found_as base_branch)
base=${base:-main}

# Only this job's own branch is judged, so that a slow branch does not turn the others red.
branch=$(found_as branch)
if [[ -z $branch && -n $(found_as commit) ]] && git rev-parse --git-dir >/dev/null 2>&1; then
    branch=detached
fi
branch=${branch:-$base}
own=("app=$NIGHTLY_APP" "branch=$branch" ${machine:+"machine=$machine"})
judging=("--baseline=branch=$base" ${NIGHTLY_BY:+"--by=$NIGHTLY_BY"})
judging+=(${NIGHTLY_THRESHOLDS:+"--thresholds=$NIGHTLY_THRESHOLDS"})

ingest() {
    "$poplake" ingest --auto-labels "--base-branch=$base" "${own[@]/#/--label=}" "$@"
}

verdicts() {
    "$poplake" check --format="$1" "${own[@]/#/--where=}" "${judging[@]}" \
        ${NIGHTLY_MAX_AGE:+"--max-age=$NIGHTLY_MAX_AGE"}
}

# Where there are verdicts, their status is kept for the end, since the site must show them.
status=0
check() {
    local text
    text=$(verdicts text) || status=$?
    [[ -n $text ]] || exit "$status"
    printf '%s\n' "$text"
    mkdir -p "$results"
    verdicts markdown >"$results/check.md" 2>/dev/null || true
    verdicts junit >"$results/check.xml" 2>/dev/null || true
}

publish() {
    if [[ -n ${NIGHTLY_SITE:-} ]]; then
        "$poplake" history --out="$NIGHTLY_SITE" --where="branch=$base" "${judging[@]}"
    fi
}

upkeep() {
    "$poplake" rm --where="app=$NIGHTLY_APP" --older-than="${NIGHTLY_RETAIN:-90d}" --intervals-only
    "$poplake" compact
    "$poplake" gc
}

case $1 in
all)
    # An earlier night's verdict must not outlive a failed ingest.
    rm -f -- "$results/check.md" "$results/check.xml"
    ingest "${@:2}"
    check
    if [[ $branch == "$base" ]]; then
        publish
        upkeep
    fi
    ;;
ingest) "$@" ;;
check | publish | upkeep) if (($# == 1)); then "$1"; else usage; fi ;;
*) usage ;;
esac
exit "$status"
