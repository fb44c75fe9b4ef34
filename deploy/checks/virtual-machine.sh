#!/bin/bash
# virtual-machine.sh SUITE ARGUMENT...: one boot of a copy of the machine, emulated, on a real kernel.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
machine=$WORK/$1/machine disk=$WORK/$1/disk.img kernel=$WORK/kernel

plan_boot "$machine" "${@:2}"
cp -a "$kernel/modules" "$machine/usr/lib"
rm -f "$disk"
mke2fs -q -t ext4 -d "$machine" "$disk" 4G
# -icount makes each instruction take a nanosecond of the guest's time, however busy this machine is.
timeout 60m qemu-system-x86_64 -icount shift=0 -cpu Nehalem -m 2G -nodefaults -display none -no-reboot \
    -device i6300esb -serial "file:$WORK/$1/console.log" -drive "file=$disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$kernel/vmlinuz" -initrd "$kernel/initrd" \
    -append 'root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet mitigations=off preempt=full panic=-1' < /dev/null
debugfs -R 'cat /srv/report' "$disk" 2> /dev/null
debugfs -R 'ls /srv' "$disk" 2> /dev/null | grep -qw passed
