#!/usr/bin/env bash
# Usage: in_kernel.sh STOKER SCRIPT...
# Boots Debian's own kernel under emulation, with no network, on a disk made of the systemd bed's
# tree. Each SCRIPT, a file beside this one, is the first process of one boot of that disk.
set -euo pipefail
beds=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
kernel=$DEV_CACHE/kernel
scratch=$(mktemp -d -p "$DEV_CACHE")
trap 'rm -rf "$scratch"' EXIT

cp -al "$DEV_CACHE/systemd" "$scratch/root"
install -D "$1" "$scratch/root/usr/local/bin/stoker"
install -D -t "$scratch/root/bed" "$beds"/*.sh /bin/busybox \
  "$(find "$kernel" -name overlay.ko)"
mke2fs -q -t ext4 -d "$scratch/root" "$scratch/disk" 3G >/dev/null

# The cloud kernel needs no initrd for an NVMe disk.
for script in "${@:2}"; do
  timeout 900 qemu-system-x86_64 -accel tcg -m 768 -nic none -nographic -no-reboot \
    -drive "file=$scratch/disk,if=none,id=root,format=raw,cache=unsafe" -device nvme,drive=root,serial=root \
    -kernel "$kernel"/boot/vmlinuz-* -append "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 init=/bed/$script" \
    </dev/null | tr -d '\r' | sed -n '/Linux [0-9]/,/^[0-9]* failed$/p' | tee "$scratch/output"
  grep -qx '0 failed' "$scratch/output"
done
