# shellcheck shell=bash
# The operator's mirror is a folder, in a place that a fresh machine does not show of itself.
mkdir "$BOX/mirror"
mv "$BOX/server/two" "$BOX/mirror/conda-forge"
printf "%s_CHANNEL_ALIAS=file://$BOX/mirror\n" CONDA MAMBA >>"$PROBE_ENV"
