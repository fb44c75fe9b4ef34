#!/bin/bash
# container.sh SUITE ARGUMENT...: one boot under systemd-nspawn, at full speed, with a stand-in for lgpio.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
suite=$1 machine=$WORK/$1/machine

# Two containers at once would share a control group, and break each other's services.
exec 9> "$WORK/container.lock"
flock 9

plan_boot "$machine" "${@:2}"
SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 timeout 30m systemd-nspawn --quiet --boot --directory "$machine" \
    --register=no --keep-unit --private-network --link-journal=no --console=pipe \
    --bind-ro "$here/guest/stand_in:/usr/local/lib/python$(python_of "$suite")/dist-packages" \
    -- systemd.show_status=no < /dev/null
cat "$machine/srv/report"
test -e "$machine/srv/passed"
