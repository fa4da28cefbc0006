# shellcheck shell=bash
# The machine gets a conda of its own, since the real action can fetch no installer here.
need pwsh
python3 -B "$PROBES/../conda_channels.py" "$BOX/server"
[[ -e $BOX/server/channels ]] || need_conda_forge
original=$(realpath "$BOX/server/channels")/base
cp -al "$original" "$BOX/conda" 2>/dev/null || cp -aT --remove-destination "$original" "$BOX/conda"
# These have its path, and are all that conda and the action write to. sed leaves files of their own.
cd "$BOX/conda" || exit
{
  grep -rlIF "$original" bin condabin
  find etc shell lib/python3.*/site-packages/xontrib conda-meta/history -type f
} | xargs sed -i "s|$original|$BOX/conda|g"
echo "CONDA=$BOX/conda" >>"$PROBE_ENV"
