# shellcheck shell=bash
need micromamba
python3 -B "$PROBES/../conda_channels.py" "$BOX/server"
