# shellcheck shell=bash
# No step runs these Pythons.
for name in 3.1.9/$ARCH 3.1.10/$ARCH 3.1.11/other 3.2.0/$ARCH 3.13.1/$ARCH 3.13.0/$ARCH-freethreaded 3.98.0-rc.1/$ARCH; do
  install -D /bin/true "$BOX/tools/Python/$name/bin/python"
  touch "$BOX/tools/Python/$name.complete"
done
mkdir -p "$BOX/tools/Python/3.1.12/$ARCH" # It is not complete.
install -D /bin/true "$BOX/shared/tools/Python/3.1.1/$ARCH/bin/python"
touch "$BOX/shared/tools/Python/3.1.1/$ARCH.complete"
printf '%s\n' --var "OTHER_TOOLS=$BOX/shared/tools" >>"$PROBE_ARGUMENTS"
