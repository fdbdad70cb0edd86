"""Builds the wheel, the sdist, an SBOM and a manifest of one commit, in dist/VERSION-COMMIT. It publishes nothing."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ("build==1.3.0", "cyclonedx-bom==7.1.0")


def run(*command: object, cwd: Path = ROOT) -> str:
    return subprocess.run([*map(str, command)], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def environment(folder: Path, *wanted: object) -> Path:
    venv.create(folder, with_pip=True)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted)
    return folder / "bin"


def build(work: Path, commit: str, version: str) -> Path:
    """From the commit, and not from the work tree, so that no stray file gets in."""
    source, out = work / "source", work / "out"
    run("git", "clone", "--quiet", "--no-checkout", ROOT, source)
    run("git", "checkout", "--quiet", commit, cwd=source)
    tools = environment(work / "tools", *TOOLS)
    run(tools / "python", "-m", "build", "--outdir", out, source)
    wheel, sdist = out / f"depone-{version}-py3-none-any.whl", out / f"depone-{version}.tar.gz"
    used = environment(work / "used", "--constraint", source / "requirements.lock", wheel)
    run(used / "python", "-m", "pip", "uninstall", "--quiet", "--yes", "pip", "setuptools")
    sbom = out / f"depone-{version}.cdx.json"
    run(tools / "cyclonedx-py", "environment", used / "python", "--output-reproducible", "--output-file", sbom)
    sbom.write_text(sbom.read_text(encoding="utf-8").replace(f"{out.as_uri()}/", ""), encoding="utf-8")
    tracked = set(run("git", "ls-files", cwd=source).splitlines())
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(sdist) as tarred:
        in_wheel = {f"src/{name}" for name in zipped.namelist() if ".dist-info/" not in name}
        in_sdist = {name.partition("/")[2] for name in tarred.getnames()} - {"PKG-INFO"}
    listed = {one["name"]: one["version"] for one in json.loads(sbom.read_bytes())["components"]}
    versions = {
        run(used / "depone", "--version"),
        listed["depone"],
        json.loads((source / "server.json").read_bytes())["version"],
    }
    faults = {
        "The wheel does not hold exactly the package's files.": in_wheel
        != {name for name in tracked if name.startswith("src/")},
        "The sdist holds files that the commit lacks, or lacks the package.": not in_wheel <= in_sdist <= tracked,
        f"The versions differ: {versions}.": versions != {version},
    }
    if any(faults.values()):
        sys.exit(" ".join(words for words, holds in faults.items() if holds))
    digests = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(out.iterdir())}
    manifest = {"version": version, "commit": commit, "sha256": digests}
    (out / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return out


def main() -> None:
    if run("git", "status", "--porcelain"):
        sys.exit("The work tree has uncommitted changes. A release is of one commit.")
    commit = run("git", "rev-parse", "HEAD")
    version = re.findall(r'__version__ = "(.+)"', (ROOT / "src/depone/__init__.py").read_text(encoding="utf-8"))[0]
    if (target := ROOT / "dist" / f"{version}-{commit[:12]}").exists():
        sys.exit(f"{target} exists, and is never overwritten.")
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(build(Path(work), commit, version), target)
    print(target)


if __name__ == "__main__":
    main()
