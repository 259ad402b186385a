#!/usr/bin/env bash
#SBATCH --job-name=poplake-nightly
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=02:00:00
#SBATCH --mail-type=FAIL
#
# Submit from the application's checkout, by hand or from scrontab. The keys come from ~/.aws/credentials.
set -euo pipefail

export POPLAKE_LAKE=${POPLAKE_LAKE:-s3://perf/lake}
export NIGHTLY_SITE=${NIGHTLY_SITE:-s3://perf/site}
export NIGHTLY_APP=${NIGHTLY_APP:-solver}

traces=traces-$SLURM_JOB_ID
./trace-benchmark.sh "$traces" # Yours: leaves .prv, .pcf and .row files in that folder.
deploy/nightly.sh all "$traces"
