#!/bin/sh
# Makes the base image's file system from Debian's packages. It needs mmdebstrap and no registry.
#
#   make-base.sh base.tar && docker import base.tar mlaudit-base:bookworm
#
# --slim leaves out build-packages.txt, so that source distributions with C code will not build.
set -eu

here=$(dirname "$0")
lists="packages.txt build-packages.txt"
if [ "${1-}" = --slim ]; then
    lists=packages.txt
    shift
fi
if [ $# -lt 1 ]; then
    echo "usage: $0 [--slim] OUT.tar [DEBIAN_MIRROR]" >&2
    exit 2
fi
out=$1
shift
packages=$(cd "$here" && cat $lists | paste -sd,)

# As root, mmdebstrap mounts /proc and /dev; a private mount namespace keeps that off the host.
if [ "$(id -u)" = 0 ]; then
    bootstrap="unshare --mount mmdebstrap --mode=root"
else
    bootstrap="mmdebstrap --mode=unshare"
fi

$bootstrap --variant=essential --format=tar --include="$packages" \
    --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook='rm -f "$1/etc/hostname" "$1/etc/resolv.conf"' \
    bookworm "$out.partial" "$@"
mv "$out.partial" "$out"
