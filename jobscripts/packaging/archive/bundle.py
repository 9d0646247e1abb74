"""bundle.py TREE [GLIBC]: makes an installed tree need nothing of a system but its C library.

With GLIBC, such as 2.28, it fails if any file needs a later one.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

GLIBC_PARTS = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so\.\d+")
LIBRARIES = "lib/headroom/libraries"
PLATFORMS = "lib/headroom/platforms"  # Links to our own library, and empty libraries.
LICENCES = "share/doc/headroom/licences"


def output_of(*words: str | Path) -> str:
    # The loader must find what the build was linked with, and not what this shell would prefer.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE,
                          env={**environment, "LC_ALL": "C"}).stdout


def is_binary(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def libraries_of(file: Path) -> dict[str, Path]:
    """By soname, with those that they need in turn."""
    found = {}
    for name, path in re.findall(r"^\t(\S+) => (.*?)(?: \(0x\w+\))?$",
                                 output_of("ldd", file.resolve()), re.M):
        if name != "libheadroom.so" and not GLIBC_PARTS.fullmatch(Path(name).name):
            if path == "not found":
                sys.exit(f"{file} needs {name}, which the loader does not find")
            found[name] = Path(path).resolve()
    return found


def conda_environment_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / "conda-meta").is_dir()), None)


def package_of(file: Path) -> tuple[str, str, list[Path]]:
    """The name, version and licence texts of the package that a file came in."""
    if environment := conda_environment_of(file):
        for record in environment.glob("conda-meta/*.json"):
            about = json.loads(record.read_text())
            if str(file.relative_to(environment)) in about["files"]:
                unpacked = Path(about["extracted_package_dir"])
                texts = unpacked.glob("*/licenses/**/*")  # In info/ or share/.
                return about["name"], f"{about['version']} from conda, {about.get('license')}", [
                    text for text in texts if text.is_file()]
    elif shutil.which("dpkg-query"):
        # dpkg may know /usr/lib as /lib.
        owners = subprocess.run(["dpkg-query", "--search", file, str(file).removeprefix("/usr")],
                                text=True, capture_output=True).stdout
        if owners:
            package = owners.partition(": ")[0]
            name = package.partition(":")[0]
            version = output_of("dpkg-query", "--show", "--showformat=${Version}", package)
            return name, f"{version} from dpkg", [*Path("/usr/share/doc", name).glob("copyright")]
    return file.name, "from no known package", []


def copy_in(original: Path, copy: Path) -> None:
    content = original.read_bytes()
    # A library would look for its plugins and settings where the environment once was, such as in
    # /tmp, where anyone could put some. Nothing can lie under /dev/null.
    if environment := conda_environment_of(original):
        place = os.fsencode(environment)
        content = content.replace(place, b"/dev/null".ljust(len(place), b"/")[:len(place)])
    copy.unlink(missing_ok=True)
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(content)
    copy.chmod(0o755)


def credit(tree: Path, originals: dict[Path, Path]) -> None:
    (tree / LICENCES).mkdir(parents=True)
    with (tree / LICENCES / "README").open("w") as index:
        index.write("Files of other projects. Their licences are in the folders here.\n\n")
        for copy, original in sorted(originals.items()):
            name, version, texts = package_of(original)
            index.write(f"{copy.relative_to(tree)}: {name} {version}\n")
            for text in texts:
                (tree / LICENCES / name).mkdir(exist_ok=True)
                shutil.copyfile(text, tree / LICENCES / name / text.name)


def glibc_needed_by(file: Path) -> tuple[int, ...]:
    needs = output_of("objdump", "-p", file).partition("Version References:")[2]
    return max((tuple(map(int, version.split(".")))
                for version in re.findall(r"GLIBC_([\d.]+)", needs)), default=(2,))


def main(tree: Path, oldest_glibc: str | None) -> None:
    for tool in ["ldd", "objdump", "patchelf"]:
        if not shutil.which(tool):
            sys.exit(f"Making an archive needs {tool}")
    # A writer works only with the MPI and HDF5 of the machine that built it.
    for writer in tree.glob("lib/headroom/mpi/*/writer.so"):
        writer.unlink()

    needs = {file: libraries_of(file) for file in tree.rglob("*")
             if is_binary(file) and not file.is_relative_to(tree / PLATFORMS)}
    originals = {file: file.resolve() for file in needs if file.is_symlink()}
    for libraries in needs.values():
        originals.update({tree / LIBRARIES / name: path for name, path in libraries.items()})
    for copy, original in originals.items():
        copy_in(original, copy)
    credit(tree, originals)

    binaries = sorted({*needs, *originals})
    for file in binaries:
        if file in needs and not needs[file]:
            output_of("patchelf", "--remove-rpath", file)
        else:
            # RPATH, unlike RUNPATH, comes before the LD_LIBRARY_PATH of a cluster's modules.
            path = "$ORIGIN/" + os.path.relpath(tree / LIBRARIES, file.parent)
            output_of("patchelf", "--force-rpath", "--set-rpath", path, file)

    newest, file = max((glibc_needed_by(file), file) for file in binaries)
    version = ".".join(map(str, newest))
    if oldest_glibc and newest > tuple(map(int, oldest_glibc.split("."))):
        sys.exit(f"{file.relative_to(tree)} needs glibc {version}, not {oldest_glibc}")
    print(f"The archive brings {len(originals)} files of other projects, and needs glibc {version}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2] if len(sys.argv) > 2 else None)
