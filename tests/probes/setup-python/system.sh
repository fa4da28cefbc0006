# shellcheck shell=bash source-path=SCRIPTDIR
# The built-in action takes the distribution's Python, where the real one has GitHub's.
# shellcheck source=common.sh
source "$PROBES/common.sh"
need /usr/bin/pip3 /usr/bin/python3-config
[[ $STOKER_BUILTIN_ACTIONS == true ]] || fill_tool_cache
echo "PATH=/usr/bin:$PATH" >>"$PROBE_ENV"
printf '%s\n' --var VERSION=3.x >>"$PROBE_ARGUMENTS"
