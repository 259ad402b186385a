#!/usr/bin/env bash
#SBATCH --job-name=poplake-cluster
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Usage: POPLAKE_LAKE=... sbatch deploy/cluster.slurm sql -f FILE
#        POPLAKE_LAKE=... sbatch deploy/cluster.slurm recompute
#
# Starts a scheduler here and an executor on every node, runs one command on them, and stops them.
# Every node must reach the lake. The ports have no authentication: use this only on a network that you trust.
set -euo pipefail

: "${POPLAKE_LAKE:?must name a lake that all nodes share}"
poplake=${POPLAKE:-poplake}
port=${CLUSTER_PORT:-50050}
address=$SLURMD_NODENAME:$port

started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait' EXIT

"$poplake" cluster scheduler --listen "$address" &
started+=($!)
until (: <>"/dev/tcp/$SLURMD_NODENAME/$port") 2>/dev/null; do
    if ((SECONDS > 60)) || ! kill -0 "${started[0]}" 2>/dev/null; then
        echo "the scheduler did not start on $address" >&2
        exit 3
    fi
    sleep 0.2
done

# shellcheck disable=SC2016 # Each node fills in its own name.
srun --ntasks-per-node=1 --cpu-bind=none \
    bash -c 'exec "$@" --listen "$SLURMD_NODENAME"' executor "$poplake" cluster executor --scheduler "df://$address" &
started+=($!)

"$poplake" --cluster "df://$address" "$@"
