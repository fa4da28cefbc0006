"""Usage: conda_channels.py FOLDER [FILES]

Makes two conda channels of tiny packages, FOLDER/one and FOLDER/two. Each package has a program of
its name, which prints a word. With FILES there is also "bulk", which has that many files.
"""

import hashlib
import io
import json
import sys
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"  # Installers put the environment's path for it.


@dataclass
class Package:
    name: str
    word: str
    version: str = "1"
    build_number: int = 0
    depends: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def pack(self, folder: Path) -> tuple[str, dict[str, object]]:
        """Gives the file's name, and its record in the channel's index."""
        files = self.files | {
            f"bin/{self.name}": f"#!/bin/sh\necho '{self.word}'\n",
            f"Scripts/{self.name}.bat": f"@echo {self.word}\r\n",
        }
        record: dict[str, object] = {
            "name": self.name,
            "version": self.version,
            "build": str(self.build_number),
            "build_number": self.build_number,
            "depends": self.depends,
            "subdir": "noarch",
            "noarch": "generic",
        }
        paths = [
            {
                "_path": path,
                "path_type": "hardlink",
                "size_in_bytes": len(text),
                "sha256": hashlib.sha256(text.encode()).hexdigest(),
            }
            | ({"prefix_placeholder": PLACEHOLDER, "file_mode": "text"} if PLACEHOLDER in text else {})
            for path, text in files.items()
        ]
        files["info/index.json"] = json.dumps(record)
        files["info/paths.json"] = json.dumps({"paths_version": 1, "paths": paths})
        file = folder / f"{self.name}-{self.version}-{self.build_number}.tar.bz2"
        with tarfile.open(file, "w:bz2") as archive:
            for path, text in files.items():
                member = tarfile.TarInfo(path)
                member.size, member.mode, member.mtime = len(text), 0o755, 1_700_000_000
                archive.addfile(member, io.BytesIO(text.encode()))
        content = file.read_bytes()
        return file.name, record | {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def make_channel(folder: Path, packages: list[Package]) -> None:
    for system in ("noarch", "linux-64", "linux-aarch64", "win-64"):
        (folder / system).mkdir(parents=True)
        records = dict(package.pack(folder / system) for package in packages if system == "noarch")
        index = {"info": {"subdir": system}, "packages": records}
        (folder / system / "repodata.json").write_text(json.dumps(index))


def main(folder: Path, files: int) -> None:
    activation = {
        "etc/conda/activate.d/kit.sh": 'export KIT="kit of $CONDA_DEFAULT_ENV"\n',
        "etc/conda/activate.d/kit.ps1": '$Env:KIT = "kit of $Env:CONDA_DEFAULT_ENV"\n',
        "etc/conda/activate.d/kit.bat": "@set KIT=kit of %CONDA_DEFAULT_ENV%\r\n",
    }
    one = [
        Package("origin", "one"),
        Package("kit", "kit", files=activation),
        Package("whereabouts", PLACEHOLDER),
        Package("device", "cpu"),
        Package("device", "gpu", build_number=1, depends=["__cuda"]),
        Package("python", "3.10", version="3.10"),
        Package("python", "3.11", version="3.11"),
    ]
    if files:
        one.append(Package("bulk", "bulk", files={f"lib/{n // 20}/{n}": f"{n}\n" for n in range(files)}))
    make_channel(folder / "one", one)
    make_channel(folder / "two", [Package("origin", "two")])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
