#!/bin/bash
# build-root.sh SUITE: a Debian tree, with a local apt source that stands in for Raspberry Pi's.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
suite=$1 root=$WORK/$1/root

packages=(
    systemd-sysv systemd-timesyncd udev dbus kmod passwd procps libpam-systemd
    sudo tmux openssh-server mosquitto mosquitto-clients nats-server
    python3-venv python3-numpy python3-evdev python3-prctl python3-pytest python3-pil
    gcc libc6-dev swig python3-dev python3-pip python3-setuptools python3-wheel
    "python3-libcamera/$suite-backports" "libcamera-ipa/$suite-backports"
)
bootstrap "$suite" "$root" --variant=apt --include="${packages[*]}"

repository=$root/srv/apt
mkdir -p "$repository"

# package NAME: turns what is in $files into a .deb.
package() {
    mkdir "$staging/DEBIAN"
    printf 'Package: %s\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: from wheels\n' "$1" \
        > "$staging/DEBIAN/control"
    dpkg-deb -Znone --build "$staging" "$repository/$1.deb" > /dev/null
    rm -r "$staging"
}
staging=$WORK/$suite/staging
files=$staging/usr/lib/python3/dist-packages
rm -rf "$staging"

# From source, since there is no wheel for Python 3.13. The source predates GCC 14's stricter errors.
"$PIP" download --quiet --no-deps --no-binary lgpio --dest "$root/tmp" lgpio==0.2.2.0
chroot "$root" env -i PATH=/usr/bin PYPI=1 CFLAGS='-O2 -w -Wno-incompatible-pointer-types' \
    pip install --quiet --no-index --no-build-isolation --target /tmp/lgpio /tmp/lgpio-0.2.2.0.tar.gz
mkdir -p "$(dirname "$files")"
mv "$root/tmp/lgpio" "$files"
package python3-lgpio

# On Bookworm it is built for NumPy 1, as Raspberry Pi's is.
[ "$suite" = bookworm ] && simplejpeg=simplejpeg==1.7.2 || simplejpeg=simplejpeg==1.9.0
pip_for "$suite" x86_64 install --target "$files" picamera2==0.3.38 "$simplejpeg" av piexif videodev2
# It has no wheel, and picamera2 does not load its compiled part.
"$PIP" install --quiet --no-deps --target "$files" pidng
# Only the preview on a screen uses this, and no wheel has it.
echo 'PixelFormats = __import__("unittest.mock").mock.Mock()' > "$files/kms.py"
# Bookworm's binding is installed where Python does not look.
echo /usr/lib/x86_64-linux-gnu/python3.11/site-packages > "$files/libcamera.pth"
package python3-picamera2

(cd "$repository" && dpkg-scanpackages . > Packages 2> /dev/null)
echo 'deb [trusted=yes] file:/srv/apt ./' > "$root/etc/apt/sources.list"
