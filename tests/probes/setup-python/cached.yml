on: push
jobs:
  prefix:
    runs-on: self-hosted
    env: {PIP_NO_INDEX: 1, PIP_QUIET: 1, PIP_NO_COMPILE: 0, PIP_DISABLE_PIP_VERSION_CHECK: 1}
    steps:
      - {id: python, uses: actions/setup-python@v6, with: {python-version: '${{ vars.VERSION }}'}}
      - env: {VERSION: '${{ steps.python.outputs.python-version }}'}
        run: |
          series=${VERSION%.*}
          see() { local text="${*//"$pythonLocation"/PREFIX}"; text=${text//"$VERSION"/VERSION}; echo "> ${text//"$series"/SERIES}"; }
          ask() { python -c "import os, platform, sys, sysconfig; print($1)"; }

          see place "$(grep -o 'Python/[^/]*/[^/]*$' <<<"$pythonLocation" | sed "s/$ARCH/ARCH/")"
          see output '${{ steps.python.outputs.python-path }}'
          see variables "$Python_ROOT_DIR $Python2_ROOT_DIR $Python3_ROOT_DIR $PKG_CONFIG_PATH $LD_LIBRARY_PATH [$VIRTUAL_ENV$PYTHONHOME]"
          see PATH "$(cut -d: -f1,2 <<<"$PATH")"
          see programs $(command -v python python3 "python$series" pip pip3 python3-config "python$series-config")
          see prefixes "$(ask 'platform.python_version(), sys.prefix, sys.base_prefix, sys.executable')"
          see paths "$(ask '*map(sysconfig.get_path, ["stdlib", "purelib", "scripts", "include"])')"
          see build "$(ask '*sysconfig.get_config_vars("prefix", "LIBDIR", "INCLUDEPY")')"
          see modules "$(python -c 'import bz2, ctypes, lzma, sqlite3, ssl, zlib, json; print(json.__file__)')"
          see top "$("$pythonLocation/python" -c 'import sys; print(sys.prefix)')"

          see python3-config $(python3-config --prefix --includes)
          see pkg-config $(pkg-config --modversion python3) $(pkg-config --cflags --libs python3-embed | tr ' ' '\n' | grep '^-[Il].*python')
          printf 'cmake_minimum_required(VERSION 3.20)\nproject(x C)\nfind_package(Python3 COMPONENTS Interpreter Development.Module)
            message("got ${Python3_VERSION} ${Python3_INCLUDE_DIRS}")' > CMakeLists.txt
          see headers "$(echo PY_VERSION | cc -E $(python3-config --includes) -include Python.h - | tail -1)"
          see cmake $(cmake -B build -D CMAKE_C_COMPILER_WORKS=1 2>&1 | sed -n 's/^got //p')

          pip install "$BOX"/shared/by_pip-*
          see pip "$(command -v by_pip) $(by_pip)"
          uv pip install --quiet --offline --system "$BOX"/shared/by_uv-*
          see uv "$(command -v by_uv) $(by_uv)"
          pip install --user --no-warn-script-location "$BOX"/shared/by_user-*
          see user "$(~/.local/bin/by_user)"
          see earlier $(command -v earlier && earlier)
          python -m venv own
          own/bin/pip install "$BOX"/shared/in_venv-*
          see venv "$(basename "$(own/bin/in_venv)") $(own/bin/python -c 'import sys; print(sys.base_prefix)')"
      - {id: again, uses: actions/setup-python@v6, with: {python-version: '${{ vars.VERSION }}'}}
      - run: |
          [[ '${{ steps.again.outputs.python-path }}' == '${{ steps.python.outputs.python-path }}' ]] && by_pip
          echo "> again $(tr : '\n' <<<"$LD_LIBRARY_PATH" | wc -l)"
