# shellcheck shell=bash 
# What building for Windows, and testing under Wine, need beyond Debian's packages.

export WINDOWS_TOOLS=$DEV_CACHE/windows
export WINDOWS_PREFIX=$WINDOWS_TOOLS/libraries/Library

# need_for_windows NAME PACKAGE...: conda-forge's Windows builds, into $WINDOWS_TOOLS/NAME.
need_for_windows() {
  local prefix=$WINDOWS_TOOLS/$1
  [[ $(cat "$prefix.done" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null ||
    die "the Windows builds of ${*:2} come from conda-forge. Install micromamba to fetch them."
  echo "Installing ${*:2} for Windows from conda-forge into $prefix" >&2
  rm -rf "$prefix" "$prefix.done"
  CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$prefix" --platform win-64 \
    --override-channels --channel conda-forge "${@:2}" >/dev/null
  echo "$*" >"$prefix.done"
}

need_windows_libraries() {
  local folder
  need_packages g++-mingw-w64-x86-64-posix googletest
  need_for_windows libraries openssl=3 libsqlite yaml pcre2 zlib
  # /usr/include as a whole would hide MinGW's own C library.
  for folder in boost CLI fmt nlohmann spdlog; do
    ln -sfn "/usr/include/$folder" "$WINDOWS_PREFIX/include/$folder"
  done
}

need_wine() {
  need_for_windows powershell powershell
  need_for_windows bash m2-bash
  need_for_windows node nodejs=22
  need_for_windows python python=3.12 pip
  # A package for every system is laid out as for this one.
  [[ ! -d $WINDOWS_TOOLS/python/lib ]] ||
    { cp -r "$WINDOWS_TOOLS"/python/lib/python3.12/site-packages "$WINDOWS_TOOLS/python/Lib" && rm -r "$WINDOWS_TOOLS/python/lib"; }
  need_debian_tree wine trixie wine wine64 # Under Debian 12's Wine 8, bash hangs and node has no network.
}
