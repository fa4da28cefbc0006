# shellcheck shell=bash
# For the probes that share cached.yml, each with a Python from another source.
need cc cmake pkg-config uv

# make_wheel NAME: a package with a program of the same name, in $BOX/shared.
make_wheel() (
  mkdir -p "$BOX/tmp/$1/$1-1.dist-info"
  cd "$BOX/tmp/$1" || exit
  echo "import sys; main = lambda: print(sys.prefix)" >"$1.py"
  printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1\n' "$1" >"$1-1.dist-info/METADATA"
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$1-1.dist-info/WHEEL"
  printf '[console_scripts]\n%s = %s:main\n' "$1" "$1" >"$1-1.dist-info/entry_points.txt"
  touch "$1-1.dist-info/RECORD"
  /usr/bin/python3 -m zipfile -c "$BOX/shared/$1-1-py3-none-any.whl" ./*
)

# It stands for what the real action would download. Sets $prefix.
fill_tool_cache() {
  need_conda_forge
  local package=("$BOX"/server/channels/conda-forge/*/python-3.10.*)
  prefix=$BOX/tools/Python/$(basename "${package[0]}" | cut -d- -f2)/$ARCH
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge python=3.10 pip
  rm -r "$prefix/conda-meta" "$prefix"/lib/libtinfo.so.6 # bash would load it.
  ln -s bin/python3.10 "$prefix/python"
  touch "$prefix.complete"
}

for name in by_pip by_uv by_user in_venv; do make_wheel $name; done
