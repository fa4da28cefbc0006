# shellcheck shell=bash source-path=SCRIPTDIR
# The built-in action fetches conda-forge's build, where the real one has GitHub's.
# shellcheck source=common.sh
source "$PROBES/common.sh"
need_conda_forge
[[ $STOKER_BUILTIN_ACTIONS == true ]] || fill_tool_cache
echo "PATH=$BOX/bin:/usr/bin:$PATH" >>"$PROBE_ENV"
printf '#!/bin/sh\nexit 1\n' | install /dev/stdin "$BOX/bin/python3.10" # In case this machine has one.
printf '%s\n' --var VERSION=3.10 >>"$PROBE_ARGUMENTS"
