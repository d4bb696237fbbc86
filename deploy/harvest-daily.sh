#!/bin/sh
# Harvests now, and then every day at HARVEST_AT. A harvest that fails leaves the stored graph as it was.
set -euf
date --date "$HARVEST_AT" >/dev/null

while :; do
    # shellcheck disable=SC2086 # The arguments are separated by spaces.
    odigraph harvest $HARVEST_ARGUMENTS || echo "The harvest failed. The next one is at $HARVEST_AT." >&2
    now=$(date +%s)
    # The clock may skip that time of day when summer time begins.
    next=$(date --date "$HARVEST_AT today" +%s) || next=$((now + 3600))
    [ "$next" -gt "$now" ] || next=$(date --date "$HARVEST_AT tomorrow" +%s)
    sleep $((next - now))
done
