"""Usage: conda_channel.py PACKAGE_CACHE CHANNEL

Makes a conda channel in a folder out of the packages that a cache holds, for tests that must not
use the network.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any


def main(cache: Path, channel: Path) -> None:
    indexes: dict[str, dict[str, dict[str, Any]]] = {"noarch": {}}
    for record_file in cache.rglob("info/repodata_record.json"):
        record = json.loads(record_file.read_text())
        name, system = record.pop("fn"), record["subdir"]
        for origin in ("url", "channel"):
            record.pop(origin, None)
        (channel / system).mkdir(parents=True, exist_ok=True)
        shutil.copy(record_file.parents[2] / name, channel / system)
        section = "packages.conda" if name.endswith(".conda") else "packages"
        indexes.setdefault(system, {}).setdefault(section, {})[name] = record
    for system, index in indexes.items():
        (channel / system / "repodata.json").write_text(
            json.dumps({"info": {"subdir": system}, **index})
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
