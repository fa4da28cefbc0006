# shellcheck shell=bash
echo 'compile_pyc: false' >"$HOME/.mambarc" # It would take most of the time.
echo "ARCH=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')" >>"$PROBE_ENV"
