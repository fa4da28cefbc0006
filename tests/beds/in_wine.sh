#!/usr/bin/env bash
# Usage: in_wine.sh COMMAND...
# Runs COMMAND with `wine` on its PATH, in namespaces of its own and with only a loopback network.
# Wine lives in a Debian tree, where this checkout and the Windows tools keep their paths. Whatever
# COMMAND does to Windows' drive C and its registry is forgotten afterwards. Needs root.
set -euo pipefail
export WINE_TREE=$DEV_CACHE/wine

if [[ ${1:-} != --inside ]]; then
  exec unshare --mount --net --pid --fork --mount-proc --kill-child "$0" --inside "$@"
fi
shift

export WINEPREFIX=/prefix WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8 XDG_RUNTIME_DIR=/tmp
# Wine would start its desktop as the child of whichever step first wants one, and so as an orphan.
export WINEDLLOVERRIDES='mshtml=;winemenubuilder.exe=;explorer.exe='
unset TMPDIR DISPLAY
for folder in "$WINDOWS_PREFIX/bin" "$WINDOWS_TOOLS"/{bash/Library/usr/bin,powershell/powershell,node,python}; do
  WINEPATH+=${WINEPATH:+;}Z:${folder//\//\\}
done
export WINEPATH

ip link set lo up
mkdir -p "$WINE_TREE"/{prefix,shim,scratch}
mount -t proc proc "$WINE_TREE/proc"
mount --rbind /dev "$WINE_TREE/dev"
for folder in tmp shim scratch; do mount -t tmpfs tmpfs "$WINE_TREE/$folder"; done
for folder in "$PWD" "$WINDOWS_TOOLS"; do
  mkdir -p "$WINE_TREE$folder"
  mount --bind "$folder" "$WINE_TREE$folder"
done
cat >"$WINE_TREE/shim/wine" <<'END'
#!/bin/sh
exec chroot "$WINE_TREE" env -C "$PWD" /usr/bin/wine "$@"
END
chmod +x "$WINE_TREE/shim/wine"
PATH=$WINE_TREE/shim:$PATH

# Without .NET's loader, or Wine would offer to download Mono. PowerShell needs it later.
boot() { WINEDLLOVERRIDES="mscoree=;$WINEDLLOVERRIDES" wine wineboot </dev/null >/dev/null 2>&1; }
if [[ ! -e $WINE_TREE/prefix/complete ]]; then
  boot
  chroot "$WINE_TREE" wineserver --wait
  touch "$WINE_TREE/prefix/complete"
fi
mkdir "$WINE_TREE"/scratch/{changes,work}
mount -t overlay overlay "$WINE_TREE/prefix" \
  -o "lowerdir=$WINE_TREE/prefix,upperdir=$WINE_TREE/scratch/changes,workdir=$WINE_TREE/scratch/work"
chroot "$WINE_TREE" wineserver --persistent
boot

"$@" # When this ends, so does the namespace, and all of Wine with it.
