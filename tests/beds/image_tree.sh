#!/usr/bin/env bash
# Usage: image_tree.sh bare|tools FOLDER
# Makes the files of an image from this machine's own programs. "bare" is a static BusyBox. "tools"
# adds glibc, bash, dash as sh, git, Redis, and the libraries that Node.js needs but not Node.js.
set -euo pipefail
root=$2

add_libraries_of() {
  ldd "$1" | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory="$root"
}

add_program() {
  local program
  program=$(PATH=/usr/bin:/bin command -v "$1")
  cp --dereference --remove-destination "$program" "$root/bin/${2:-$1}"
  add_libraries_of "$program"
}

mkdir -p "$root"/{bin,etc,tmp,usr}
chmod 1777 "$root/tmp"
ln -s ../bin "$root/usr/bin"
echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
echo "$1" >"$root/etc/image"
cp /bin/busybox "$root/bin/"
for applet in $(/bin/busybox --list); do [[ $applet == busybox ]] || ln -s busybox "$root/bin/$applet"; done
[[ $1 == tools ]] || exit 0

add_program bash
add_program dash sh
add_program git
add_program redis-cli
add_program redis-check-rdb redis-server # One program, which goes by its name.
add_libraries_of "$(command -v node)"
glibc=$(dirname "$(ldd /bin/bash | grep -o '/[^ ]*/libc\.so[^ ]*')")
cp --dereference --parents --target-directory="$root" "$glibc"/lib{dl,m,pthread,resolv,rt,util}.so.[0-9]
[[ ! -d /usr/share/nodejs ]] || cp --recursive --parents /usr/share/nodejs "$root"
