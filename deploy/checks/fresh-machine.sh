#!/bin/bash
# fresh-machine.sh SUITE: a machine as a user has it before installing, with this checkout in a home folder.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
suite=$1 machine=$WORK/$1/machine

fetch_wheels "$suite" x86_64 "$WORK/$suite/root/srv/wheels"
rm -rf --one-file-system "$machine"
cp -a "$WORK/$suite/root" "$machine"
printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' > "$machine/etc/pip.conf"

for user in alice bob mallory; do chroot "$machine" useradd --create-home "$user"; done
echo 'alice ALL=(ALL) NOPASSWD: ALL' > "$machine/etc/sudoers.d/alice"
echo '127.0.0.1 localhost' > "$machine/etc/hosts"
home=$machine/home/alice
chmod 700 "$home"
mkdir "$home/my clone"
git -C "$clone" ls-files -z --cached --others --exclude-standard \
    | tar -C "$clone" --null --files-from=- --ignore-failed-read -c | tar -C "$home/my clone" -x
cp -r "$SHARED/models" "$home/models"
cp -r "$SHARED/data/gatech/s01" "$machine/srv/photos"

mkdir -p "$machine/boot/firmware" "$machine/etc/systemd/system/facelatch.service.d"
printf 'camera_auto_detect=1\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host\n' > "$machine/boot/firmware/config.txt"
# The service sees the board revision that set_up_bench.py makes up.
printf '[Service]\nBindReadOnlyPaths=/run/cpuinfo:/proc/cpuinfo\n' \
    > "$machine/etc/systemd/system/facelatch.service.d/board.conf"
# As Raspberry Pi OS has them.
cat > "$machine/etc/udev/rules.d/60-pi.rules" <<'RULES'
SUBSYSTEM=="gpio", GROUP="gpio", MODE="0660"
SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660"
SUBSYSTEM=="dma_heap", KERNEL=="system", SYMLINK+="dma_heap/vidbuf_cached"
RULES

plan_boot "$machine"
systemctl --quiet --root "$machine" enable bench.service checks.service
systemctl --quiet --root "$machine" mask console-getty.service serial-getty@.service getty@.service
