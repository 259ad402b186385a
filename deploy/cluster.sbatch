#!/usr/bin/env bash
#SBATCH --job-name=poplake-cluster
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Usage: POPLAKE_LAKE=... sbatch deploy/cluster.sbatch sql -f FILE
#        POPLAKE_LAKE=... sbatch deploy/cluster.sbatch recompute
#
# Starts a scheduler here and an executor on every node, runs one command on them, and stops them.
# Every node must reach the lake. The ports have no authentication: use this only on a network that you trust.
set -euo pipefail

: "${POPLAKE_LAKE:?must name a lake that all nodes share}"
poplake=${POPLAKE:-poplake}
address=$SLURMD_NODENAME:${CLUSTER_PORT:-50050}

log=$(mktemp)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; cat "$log" >&2; rm "$log"' EXIT

# await COUNT ROLE: until that many have announced themselves. A query without executors gives up within seconds.
await() {
    until (($(grep -c "$2 on " "$log") >= $1)); do
        if ((SECONDS > 300)) || ! kill -0 "${started[-1]}" 2>/dev/null; then
            echo "the $2 did not start" >&2
            exit 3
        fi
        sleep 0.2
    done
}

"$poplake" cluster scheduler --listen "$address" 2>>"$log" &
started+=($!)
await 1 scheduler

# shellcheck disable=SC2016 # Each node fills in its own name.
srun --ntasks-per-node=1 --cpu-bind=none bash -c 'exec "$@" --listen "$SLURMD_NODENAME"' \
    executor "$poplake" cluster executor --scheduler "df://$address" 2>>"$log" &
started+=($!)
await "$SLURM_JOB_NUM_NODES" executor

"$poplake" --cluster "df://$address" "$@"
