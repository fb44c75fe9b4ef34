#!/bin/bash
# Trixie's kernel for the virtual machine, with gpio-sim and the camera vimc, which Debian does not build.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
kernel=$WORK/kernel root=$WORK/kernel/root

bootstrap trixie "$root" --variant=apt \
    --include=linux-image-amd64,linux-headers-amd64,linux-source,make,tiny-initramfs
version=$(basename "$root"/usr/lib/modules/*)

sources=$root/srv/sim
mkdir -p "$sources"
tar -xf "$root"/usr/src/linux-source-*.tar.xz -C "$sources" --transform 's|.*/||' --wildcards \
    '*/drivers/gpio/gpio-sim.c' '*/drivers/gpio/gpiolib.h' '*/kernel/irq/irq_sim.c' '*/test-drivers/vimc/*'
# A contact to ground overrides a pin's weak pull-up. In gpio-sim the pull-up would win.
sed -i '/gc->set_config = /d; s/^static int gpio_sim_set_config/__maybe_unused &/' "$sources/gpio-sim.c"
# irq_sim is written to be built in, and uses one function that modules do not get.
sed -i 's/handle_simple_irq(irq_to_desc(irqnum))/generic_handle_irq(irqnum)/' "$sources/irq_sim.c"
printf '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >> "$sources/irq_sim.c"
# The Makefile is vimc's.
echo 'obj-m += gpio-sim.o irq_sim.o vimc.o' >> "$sources/Makefile"

chroot "$root" make --silent -C "/usr/lib/modules/$version/build" M=/srv/sim modules
install -D -t "$root/usr/lib/modules/$version/extra" "$sources"/*.ko
chroot "$root" depmod "$version"
chroot "$root" mktirfs -o /srv/initrd -m no -M no --include-modules=virtio_blk,crc32c_generic,ext4 "$version"

rm -rf "$kernel/modules"
mv "$root/usr/lib/modules" "$root/srv/initrd" "$kernel"
mv "$root/boot/vmlinuz-$version" "$kernel/vmlinuz"
rm -r "$root"
