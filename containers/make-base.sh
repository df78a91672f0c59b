#!/bin/sh
# Makes the base image's file system from Debian's packages. It needs mmdebstrap and no registry.
#
#   make-base.sh base.tar && docker import base.tar mlaudit-base:bookworm
#
# --slim leaves out build-packages.txt, so that source distributions with C code will not build.
# --pythons adds a folder of Pythons that can be moved, as `uv python install --install-dir FOLDER 3.9 3.12` leaves.
set -eu

here=$(dirname "$0")
lists="packages.txt build-packages.txt"
pythons=
while :; do
    case ${1-} in
        --slim) lists=packages.txt ;;
        --pythons) pythons=$(cd "${2:?--pythons needs a folder}" && pwd) && shift || exit 2 ;;
        *) break ;;
    esac
    shift
done
if [ $# -lt 1 ]; then
    echo "usage: $0 [--slim] [--pythons FOLDER] OUT.tar [DEBIAN_MIRROR]" >&2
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
if [ -n "$pythons" ]; then
    tar --append -f "$out.partial" --owner=0 --group=0 --mode=a+rX -C "$pythons" --transform 's,^\.,./opt/python,S' .
fi
mv "$out.partial" "$out"
