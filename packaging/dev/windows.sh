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

# fetch_sources PACKAGE...: the distribution's, patched, each in a folder of its name in the current one.
# It has package lists of its own, so that the system's stay as they are.
fetch_sources() {
  local file package apt=(apt-get -qq -o "Dir::Etc::SourceList=/dev/null" -o "Dir::Etc::SourceParts=$PWD/apt"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
  mkdir -p apt/lists/partial
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ ! -f $file ]] || sed 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"apt/${file##*/}"
  done
  "${apt[@]}" update
  "${apt[@]}" source --download-only "$@"
  for package in "$@"; do dpkg-source --extract "$package"_*.dsc "$package"; done
}

# Static, and with zlib alone. conda-forge's libarchive would put GPL code and libxml2 into the zip,
# and load them at every start.
build_windows_libraries() {
  local triple=x86_64-w64-mingw32
  local compiler=$triple-gcc-posix
  fetch_sources libarchive utf8proc

  "$compiler" -O2 -DUTF8PROC_STATIC -c utf8proc/utf8proc.c
  "$triple-ar" rcs "$WINDOWS_PREFIX/lib/libutf8proc.a" utf8proc.o
  cp utf8proc/utf8proc.h "$WINDOWS_PREFIX/include"

  cd libarchive || return
  # It would compose the accents in names, which NTFS then takes for other names. No option stops that.
  sed -i 's/^\s*flag |= SCONV_NORMALIZATION_C;$/;/' libarchive/archive_string.c
  ./configure --host=$triple --prefix="$WINDOWS_PREFIX" --disable-{shared,maintainer-mode,dependency-tracking} \
    --without-{bz2lib,libb2,iconv,lz4,zstd,lzma,openssl,xml2,expat} \
    CC="$compiler" CFLAGS=-Os CPPFLAGS="-I$WINDOWS_PREFIX/include" LDFLAGS="-L$WINDOWS_PREFIX/lib"
  grep -q 'define HAVE_LIBZ 1' config.h
  make -j "$(nproc)" install-libLTLIBRARIES install-includeHEADERS
}

need_windows_libraries() {
  local folder work=$WINDOWS_TOOLS/sources recipe
  need_packages g++-mingw-w64-x86-64-posix googletest dpkg-source=dpkg-dev make=make
  need_for_windows libraries openssl=3 libsqlite yaml pcre2 zlib
  # /usr/include as a whole would hide MinGW's own C library.
  for folder in boost CLI date fmt nlohmann protozero spdlog toml++; do
    ln -sfn "/usr/include/$folder" "$WINDOWS_PREFIX/include/$folder"
  done

  # They are built again when the recipe changes, or the system's own are patched.
  recipe=$(declare -f fetch_sources build_windows_libraries && dpkg-query --show libarchive-dev libutf8proc-dev)
  [[ $(cat "$WINDOWS_PREFIX/built" 2>/dev/null) != "$recipe" ]] || return 0
  echo "Building libarchive and utf8proc for Windows into $WINDOWS_PREFIX" >&2
  rm -rf "$work"
  mkdir -p "$work"
  (cd "$work" && bash -ec "$(declare -f fetch_sources build_windows_libraries); build_windows_libraries") \
    >"$work.log" 2>&1 || die "could not build libarchive and utf8proc for Windows; see $work.log"
  rm -rf "$work"
  echo "$recipe" >"$WINDOWS_PREFIX/built"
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
