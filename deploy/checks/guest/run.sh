#!/bin/sh
# Once installed, the checks run in the terminal's own environment, so that they can import its drivers.
python=/usr/bin/python3
if systemd-detect-virt --quiet --vm && ! systemd-detect-virt --quiet --container; then
    python=/opt/facelatch/current/bin/python
fi
xargs --arg-file=arguments --delimiter='\n' "$python" -B -m pytest -p no:cacheprovider -v -ra --tb=short \
    --capture=no && touch /srv/passed
