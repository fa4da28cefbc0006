#!/bin/sh
# The container image's entry point. Where it can, it keeps the runner's folder root's and runs jobs
# as stoker. Otherwise both are the container's user, or stoker in place of root.
set -eu
folder=${STOKER_DIR:-/var/lib/stoker}

[ "$(id -u)" = 0 ] || exec stoker "$@"

home=$(getent passwd stoker | cut -d: -f6)
as_stoker() {
  exec setpriv --reuid stoker --regid stoker --init-groups env HOME="$home" stoker "$@"
}

# "run" changes no account, and a job user could read a key in the command line.
previous=
for word; do
  case $word in --jitconfig | --jitconfig=*) as_stoker "$@" ;; --dir=*) folder=${word#*=} ;; esac
  [ "$previous" != --dir ] || folder=$word
  previous=$word
done
[ "${1:-}" != run ] || as_stoker "$@"

# In an unused folder there is nothing that a job could have left for root.
if [ -d "$folder" ] && [ -z "$(find "$folder" -mindepth 1 -maxdepth 1 ! -name lost+found ! -user root)" ] &&
  [ ! -e "$folder/queue.db" ]; then
  chown root: "$folder" && chmod 700 "$folder"
fi
if [ "$(stat -c '%u %a' "$folder" 2>/dev/null)" != '0 700' ]; then
  home=/var/lib/stoker # As in the image that such a volume comes from.
  as_stoker "$@"
fi
export STOKER_JOB_USER="${STOKER_JOB_USER:-stoker}"
exec stoker "$@"
