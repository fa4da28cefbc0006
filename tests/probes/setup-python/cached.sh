# shellcheck shell=bash source-path=SCRIPTDIR
# A Python in a tool cache that earlier jobs have installed into.
# shellcheck source=common.sh
source "$PROBES/common.sh"
fill_tool_cache
make_wheel earlier
"$prefix/python" -m pip install --quiet --no-index --no-compile --no-warn-script-location "$BOX"/shared/earlier-*
printf '%s\n' --var VERSION=3.10 >>"$PROBE_ARGUMENTS"
