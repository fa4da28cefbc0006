#!/usr/bin/env bash
# Runs inside in_wine.sh.
# shellcheck disable=SC2317
set -u
# shellcheck source=tests/beds/checks.sh
source tests/beds/checks.sh

after_each() { :; }

test_the_zip_runs_its_example_with_no_library_but_its_own() {
  unzip -q build/packages/stoker-*.zip -d "$WINE_TREE/prefix/drive_c/unpacked"
  mv "$WINE_TREE"/prefix/drive_c/unpacked/stoker-* "$WINE_TREE/prefix/drive_c/unpacked/stoker"
  cd /
  WINEPATH="Z:${WINDOWS_TOOLS//\//\\}\\powershell\\powershell" \
    expect 0 'Z Hello from Windows' wine 'C:\unpacked\stoker\stoker.exe' run 'C:\unpacked\stoker\examples\hello.yml'
}

run_tests
