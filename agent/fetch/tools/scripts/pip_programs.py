"""Writes pip, pip3 and pip3.N for the Python that runs it. On Windows they are .exe files."""

import sys
import sysconfig
from importlib.util import find_spec

if find_spec("pip"):
    from pip._vendor.distlib.scripts import ScriptMaker

    module = "pip._internal.cli.main" if find_spec("pip._internal.cli.main") else "pip._internal"
    maker = ScriptMaker(None, sysconfig.get_path("scripts"))
    maker.clobber = maker.set_mode = True
    maker.variants = {""}
    for suffix in ("", "3", f"3.{sys.version_info[1]}"):
        maker.make(f"pip{suffix} = {module}:main")
