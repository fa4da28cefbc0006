# shellcheck shell=bash
((EUID == 0)) || { echo "It needs root"; exit 77; }
