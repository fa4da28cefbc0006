# shellcheck shell=bash
# Small Debian systems in $DEV_CACHE, for the test beds. Needs root.

need_bed_packages() {
  ((EUID == 0)) || die "these tests make namespaces and a chroot. Run them as root."
  need_packages debootstrap=debootstrap ip=iproute2 "$@"
}

debian_mirror() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(ORIGIN) $(CODENAME) $(REPO_URI)' |
    awk '$1 == "Debian" && $2 !~ /-/ && !found { print $3; found = 1 }')
  echo "${mirror:-http://deb.debian.org/debian}"
}

# need_debian_tree NAME SUITE PACKAGE...
# Makes $DEV_CACHE/NAME, unless it is there with the same packages.
need_debian_tree() {
  local root=$DEV_CACHE/$1 suite=$2 packages=("${@:3}")
  [[ $(cat "$root.done" 2>/dev/null) != "$*" ]] || return 0
  echo "Installing Debian $suite with ${packages[*]} into $root" >&2
  rm -rf --one-file-system "$root" "$root.done"
  mkdir -p "$root"
  # In namespaces of its own, so that no mount or daemon outlives a failure.
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --mount-proc bash -ec '
    root=$1
    debootstrap --variant=minbase "$2" "$root" "$3"
    cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
    apt-config dump Acquire | grep -Ei "proxy|::Check-" >"$root/etc/apt/apt.conf.d/90host" || true
    printf "#!/bin/sh\nexit 101\n" >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
    mount -t proc proc "$root/proc"
    chroot "$root" apt-get update
    DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install --yes --no-install-recommends "${@:4}"
    chroot "$root" apt-get clean
    rm "$root/usr/sbin/policy-rc.d"
  ' - "$root" "$suite" "$(debian_mirror)" "${packages[@]}" >"$root.log" 2>&1 ||
    die "could not install Debian $suite; see $root.log"
  echo "$*" >"$root.done"
}

# Unpacks this system's cloud kernel into $DEV_CACHE/kernel, without installing it.
need_debian_kernel() {
  local root=$DEV_CACHE/kernel package
  [[ ! -e $root.done ]] || return 0
  apt-get update -qq || true
  package=$(apt-cache depends linux-image-cloud-amd64 | grep -o -m 1 'linux-image-[0-9][^ ]*')
  echo "Unpacking $package into $root" >&2
  rm -rf "$root"
  mkdir -p "$root"
  (cd "$root" && apt-get download -qq "$package" 2>/dev/null && dpkg-deb --extract ./*.deb . && rm ./*.deb) ||
    die "could not fetch $package"
  touch "$root.done"
}
