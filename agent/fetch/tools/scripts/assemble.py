"""Usage: assemble.py PREFIX ADDITIONS

Gathers the Python that runs it, which may be as old as 3.6, into PREFIX. ADDITIONS may be empty.
"""

import os
import shutil
import sys
import sysconfig
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

PREFIX = Path(sys.argv[1])
BASE = Path(sys.base_prefix)
STDLIB = Path(sysconfig.get_path("stdlib"))
SERIES = f"3.{sys.version_info[1]}"
ABI = SERIES + getattr(sys, "abiflags", "")
LIBRARY = PREFIX / "Lib" if os.name == "nt" else PREFIX / "lib" / STDLIB.name
PACKAGES = LIBRARY / "site-packages"
# Other packages, and how a distribution keeps pip away from its own.
NOT_STDLIB = ("site-packages", "dist-packages", "EXTERNALLY-MANAGED", "_distutils_system_mod.py")
NEVER_NEEDED = ("*.opt-?.pyc", "*.pdb")

PATHS_FROM_HERE = """

def _paths_from_here():
    from os.path import basename, dirname, join
    library = dirname(__file__)
    prefix = dirname(dirname(library))
    headers = join(prefix, 'include', basename(build_time_vars['INCLUDEPY']))
    return dict(
        prefix=prefix, exec_prefix=prefix, BINDIR=join(prefix, 'bin'), LIBDIR=dirname(library),
        LIBDEST=library, BINLIBDEST=library, LIBPL=join(library, basename(build_time_vars['LIBPL'])),
        LIBPC=join(prefix, 'lib', 'pkgconfig'), INCLUDEDIR=dirname(headers), INCLUDEPY=headers,
        CONFINCLUDEDIR=dirname(headers), CONFINCLUDEPY=headers)

build_time_vars.update(_paths_from_here())
"""
# Where sysconfig lets a distribution send packages to local/.
SCHEMES_HOOK = b"def _get_preferred_schemes():\n"
USUAL_SCHEMES = b"    return {'prefix': 'posix_prefix', 'home': 'posix_home', 'user': 'posix_user'}\n"
CONFIG = """#!/bin/sh
prefix=$(dirname "$(dirname "$(readlink -f "$0")")")
includes="-I$prefix/include/{headers} -I$prefix/include/{headers}"
libraries="{libraries}"
case " $* " in *" --embed "*) libraries="-lpython{abi} $libraries" ;; esac
usage="Usage: $0 --prefix|--exec-prefix|--includes|--libs|--cflags|--ldflags|--extension-suffix|--abiflags|--configdir|--embed"
for option in "${{@:-}}"; do
  case $option in
    --prefix | --exec-prefix) echo "$prefix" ;;
    --includes) echo "$includes" ;;
    --cflags) echo "$includes {cflags}" ;;
    --libs) echo "$libraries" ;;
    --ldflags) echo "-L$prefix/lib -L$prefix/{config} $libraries" ;;
    --extension-suffix) echo "{suffix}" ;;
    --abiflags) echo "{flags}" ;;
    --configdir) echo "$prefix/{config}" ;;
    --embed) ;;
    --help) echo "$usage" ;;
    *) echo "$usage" >&2; exit 1 ;;
  esac
done
"""
PACKAGE_CONFIG = """prefix={prefix}
exec_prefix=${{prefix}}
libdir=${{prefix}}/lib
includedir=${{prefix}}/include

Name: Python
Description: Python's headers and library
Version: {series}
Libs: {linked}
Libs.private: {libraries}
Cflags: -I${{includedir}}/{headers}
"""
# Debian has the real one in a package of its own. venv calls it.
ENSUREPIP = """import importlib, pathlib, shutil, sys, sysconfig
for part in pathlib.Path(__file__).parents[1].glob('site-packages/pip*'):
    copy = pathlib.Path(sysconfig.get_path('purelib'), part.name)
    if part.name.split('-')[0] == 'pip' and not copy.exists():
        shutil.copytree(part, copy)
importlib.invalidate_caches()
"""


def variable(name):
    return str(sysconfig.get_config_var(name) or "")


def matches(path, patterns):
    return any(fnmatch(path.name, pattern) for pattern in patterns)


def copy(source, target, left_out=(), linked=()):
    """Follows links. `left_out` counts only for what lies directly in `source`."""
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        copy_file(source, target)
    elif source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for part in os.scandir(source):
            if matches(part, linked):
                (target / part.name).symlink_to(Path(part).resolve())
            elif matches(part, (*left_out, *NEVER_NEEDED)):
                continue
            elif part.is_file():
                copy_file(part, target / part.name)
            else:
                copy(Path(part), target / part.name, linked=linked)


def copy_file(source, target):
    """With its time, on which compiled modules depend. Each further call counts on Windows."""
    status = source.stat()
    with open(source, "rb") as old, open(target, "wb") as new:
        shutil.copyfileobj(old, new, 1 << 20)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    if os.name != "nt" and status.st_mode & 0o100:
        target.chmod(0o755)


def append(file, text):
    with open(file, "a", encoding="utf-8") as stream:
        stream.write(text)


def gather_for_windows():
    condas = ("Library", "conda-meta", "condabin", "envs", "etc", "pkgs", "share")
    copy(BASE, PREFIX, ("Lib", "Scripts", "Doc", "Tools", "python3.exe", *condas))
    for part in (BASE / "Library/bin", BASE / "Library/ssl", *BASE.glob("Library/lib/t[ck]*[0-9]")):
        copy(part, PREFIX / part.relative_to(BASE), ("demos", "msgs", "tzdata"))
    copy(STDLIB, LIBRARY, (*NOT_STDLIB, "test"))


def gather_interpreter():
    programs = PREFIX / "bin"
    copy(Path(sys.executable), programs / f"python{SERIES}")
    for name in {"python", "python3", f"python{ABI}", f"python3{sys.version_info[1]}"} - {f"python{SERIES}"}:
        (programs / name).symlink_to(f"python{SERIES}")
    # Extensions find conda's other libraries relative to where they really lie.
    copy(STDLIB, LIBRARY, NOT_STDLIB, linked=("lib-dynload", "test", "idle_test", "libpython*"))
    if STDLIB.parent.name != "lib":
        (PREFIX / STDLIB.parent.name).symlink_to("lib")
    for folder in (BASE / STDLIB.parent.name, Path(variable("LIBDIR")), BASE / "lib" / variable("MULTIARCH")):
        for library in (*folder.glob(f"libpython{ABI}.*"), *folder.glob("libpython3.so")):
            if library.exists() and not (PREFIX / "lib" / library.name).exists():
                (PREFIX / "lib" / library.name).symlink_to(library.resolve())


def undo_distribution():
    for data in LIBRARY.glob("_sysconfigdata*.py"):
        append(data, PATHS_FROM_HERE)
    schemes = sysconfig.get_scheme_names()
    if "posix_local" in schemes or "rpm_prefix" in schemes:
        module = LIBRARY / ("sysconfig/__init__.py" if (LIBRARY / "sysconfig").is_dir() else "sysconfig.py")
        module.write_bytes(module.read_bytes().replace(SCHEMES_HOOK, SCHEMES_HOOK + USUAL_SCHEMES))
    if "deb_system" in schemes:
        (LIBRARY / "dist-packages").symlink_to("site-packages")
    if not (LIBRARY / "ensurepip/__main__.py").exists():
        (LIBRARY / "ensurepip").mkdir(exist_ok=True)
        append(LIBRARY / "ensurepip/__init__.py", "")
        append(LIBRARY / "ensurepip/__main__.py", ENSUREPIP + Path(__file__).with_name("pip_programs.py").read_text())


def describe_for_builds():
    headers = Path(sysconfig.get_path("include"))
    copy(headers, PREFIX / "include" / headers.name)
    facts = {
        "prefix": PREFIX,
        "series": SERIES,
        "abi": ABI,
        "flags": sys.abiflags,
        "headers": headers.name,
        "libraries": " ".join(f"{variable('LIBS')} {variable('SYSLIBS')}".split()),
        "cflags": " ".join(f"{variable('BASECFLAGS')} {variable('OPT')}".split()),
        "config": f"lib/{LIBRARY.name}/{Path(variable('LIBPL')).name}",
        "suffix": variable("EXT_SUFFIX"),
    }
    config = PREFIX / f"bin/python{SERIES}-config"
    append(config, CONFIG.format(**facts))
    config.chmod(0o755)
    config.with_name("python3-config").symlink_to(config.name)
    folder = PREFIX / "lib/pkgconfig"
    folder.mkdir()
    for kind, linked in (("", ""), ("-embed", f"-L${{libdir}} -lpython{ABI}")):
        append(folder / f"python-{SERIES}{kind}.pc", PACKAGE_CONFIG.format(linked=linked, **facts))
        (folder / f"python3{kind}.pc").symlink_to(f"python-{SERIES}{kind}.pc")


def gather_package(name, *parts):
    spec = find_spec(name)
    if not spec or not spec.origin:
        return
    home = Path(spec.origin).parents[1]
    for part in home.iterdir():
        if matches(part, (name, f"{name}-[0-9]*-info", *parts)):
            copy(part, PACKAGES / part.name)
    # A distribution removes this list, without which pip cannot replace the package.
    for about in PACKAGES.glob(f"{name}-*.dist-info"):
        if not (about / "RECORD").exists():
            (about / "RECORD").touch()
            files = [file for top in (name, about.name, *parts) for file in (PACKAGES / top).rglob("*")]
            append(about / "RECORD", "".join(f"{f.relative_to(PACKAGES)},,\n" for f in files if f.is_file()))


def add_own_files(folder):
    interpreters = ("python", "python3", f"python{SERIES}", "python*.exe", "pyvenv.cfg")
    for parent, _, names in os.walk(folder):
        for file in (Path(parent, name) for name in names):
            if not file.is_symlink() and not matches(file, interpreters):
                target = PREFIX / file.relative_to(folder)
                if target.is_symlink():
                    target.unlink()
                copy(file, target)


PACKAGES.mkdir(parents=True)
if os.name == "nt":
    gather_for_windows()
else:
    gather_interpreter()
    undo_distribution()
    describe_for_builds()
gather_package("pip")
if sys.version_info < (3, 12):
    gather_package("setuptools", "pkg_resources", "_distutils_hack", "distutils-precedence.pth")
if sys.argv[2]:
    add_own_files(sys.argv[2])
