#!/usr/bin/env bash
# Usage: stretch.sh PERCENT OUT.prv
#
# Stands in for a nightly benchmark: writes a recorded trace with its times scaled to PERCENT.
set -euo pipefail

source=$(dirname "$0")/../traces/recorded/user_events/user_events_4
mkdir -p "$(dirname "$2")"
gzip -dc "$source.prv.gz" | awk -F: -v OFS=: -v percent="$1" '
    function scale(field) { $field = sprintf("%.0f", $field * percent / 100) }
    /^#Paraver/ { scale(3); $3 = $3 "_ns" }
    /^[123]:/ { scale(6) }
    /^[13]:/ { scale(7) }
    /^3:/ { scale(12); scale(13) }
    { print }' >"$2"
cat "$source.pcf" >"${2%.prv}.pcf"
cat "$source.row" >"${2%.prv}.row"
