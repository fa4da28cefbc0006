#!/usr/bin/env bash
# Usage: in_containers.sh COMMAND...
# Runs COMMAND beside a Docker engine, Podman and a registry that are its own, with no network but
# loopback. All three go when it ends, and the machine's own engines are never touched. Needs root.
set -euo pipefail
beds=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=tests/beds/isolation.sh
source "$beds/isolation.sh"

wait_until() {
  local log=$1 try
  for ((try = 0; try < 600; try++)); do
    if "${@:2}" >/dev/null 2>&1; then return; fi
    sleep 0.2
  done
  cat "$log" >&2
  return 1
}

hide_machine() {
  local folder
  for folder in kernel vm fs; do mount -o bind,ro "/proc/sys/$folder" "/proc/sys/$folder"; done
  for folder in /etc/docker /opt/containerd; do
    mkdir -p "$folder"
    mount -t tmpfs tmpfs "$folder"
  done
  echo 'nameserver 127.0.0.1' >/run/resolv.conf
  mount --bind /run/resolv.conf /etc/resolv.conf
  unset DOCKER_CONTEXT CONTAINER_HOST CONTAINER_CONNECTION {http,https}_proxy {HTTP,HTTPS}_PROXY
}

start_docker() {
  export DOCKER_HOST=unix:///run/bed-docker.sock DOCKER_CONFIG=$state/client
  mkdir "$DOCKER_CONFIG"
  echo "{}" >"$DOCKER_CONFIG/config.json"
  dockerd --host "$DOCKER_HOST" --group nogroup --data-root "$state/docker" --dns 127.0.0.1 \
    --exec-opt native.cgroupdriver=cgroupfs "$@" >"$state/docker.log" 2>&1 &
}

configure_podman() {
  mkdir -p "$state/podman" /var/lib/containers
  mount --bind "$state/podman" /var/lib/containers
  export CONTAINERS_CONF=/run/containers.conf CONTAINERS_REGISTRIES_CONF=/run/registries.conf
  cat >"$CONTAINERS_CONF" <<END
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
pids_limit = 0
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
[network]
network_backend = "netavark"
network_config_dir = "/run/podman-networks"
END
  printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$BED_REGISTRY" >"$CONTAINERS_REGISTRIES_CONF"
}

# It lets in "tester" with the password "open sesame".
start_registry() {
  htpasswd -Bbc -C 4 "$state/htpasswd" tester 'open sesame' 2>/dev/null
  cat >"$state/registry.yml" <<END
version: 0.1
storage: {filesystem: {rootdirectory: "$state/registry"}}
http: {addr: "$BED_REGISTRY"}
auth: {htpasswd: {realm: bed, path: "$state/htpasswd"}}
END
  docker-registry serve "$state/registry.yml" >"$state/registry.log" 2>&1 &
}

load_images() {
  local name engine
  for name in bare tools; do
    "$beds/image_tree.sh" "$name" "$state/$name"
    tar --create --file "$state/$name.tar" --directory "$state/$name" .
    for engine in docker podman; do
      "$engine" import --change 'ENV PATH=/image/bin:/usr/bin:/bin' "$state/$name.tar" \
        "localhost/$name:1" >"$state/import.log" 2>&1 || { cat "$state/import.log" >&2 && return 1; }
    done
  done
  podman push --quiet --creds 'tester:open sesame' localhost/bare:1 "$BED_REGISTRY/private:1"
}

if [[ ${1:-} != --inside ]]; then
  state=$(mktemp --directory --tmpdir stoker-bed-XXXXXX)
  status=0
  isolated 30m "${BASH_SOURCE[0]}" --inside "$state" "$@" || status=$?
  rm -rf --one-file-system "$state"
  exit "$status"
fi

state=$2
export BED_REGISTRY=127.0.0.1:5000
hide_machine
# Older engines lower their own score, which takes a right that root may lack.
if [[ $(dockerd --help) == *--oom-score-adjust* ]]; then start_docker --oom-score-adjust 0; else start_docker; fi
configure_podman
start_registry
wait_until "$state/docker.log" docker info
wait_until "$state/registry.log" curl --silent "http://$BED_REGISTRY/"
load_images
# In memory, since some disks take a minute to remove a conda environment.
mkdir --mode 1777 /run/tests
TMPDIR=/run/tests "${@:3}"
