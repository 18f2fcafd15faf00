"""The released version of hacoo, built once from this repository's history."""

import subprocess

from harness import ROOT

COMMIT = "d67a88d"
FOLDER = ROOT / ".venv" / f"released-{COMMIT}"


def run(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, **options).stdout


def build():
    """Its build folder. It is not optimised, which takes a third of the time."""
    folder = FOLDER.resolve()
    if not (folder / "built").exists():
        folder.mkdir(exist_ok=True)
        run("tar", "-xC", folder, input=run("git", "archive", COMMIT, cwd=ROOT))
        recipe = folder / "CMakeLists.txt"
        recipe.write_text(recipe.read_text().replace("-O2 -g", "-O0 -w"))
        run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja")
        run("cmake", "--build", folder / "build")
        (folder / "built").touch()
    return folder / "build"


def install(build_folder, prefix):
    """As `make install` does, over whatever is there. Gives the program."""
    run("cmake", "--install", build_folder, "--prefix", prefix)
    return prefix / "bin/hacoo"
