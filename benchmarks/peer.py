"""Install Annif in an environment of its own and train it on TIB-SID. Models and timings are cached.

usage: python -m benchmarks.peer DATA
"""

import json
import lzma
import os
import random
import subprocess
import sys
import time
import venv
from pathlib import Path

HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "enricher" / "peer"
PYTHON = HOME / "env" / "bin" / "python"
ANNIF = HOME / "env" / "bin" / "annif"

TRACKS = {
    "text": ("title", "contents", "abstract"),
    "record": (
        *("title", "contents", "abstract", "authors", "publisher", "series", "year"),
        *("language", "type", "isbn", "keywords", "lcc", "packages"),
    ),
}
# The settings of Annif's GermEval-2025 entry.
BONSAI = "backend=omikuji\ncluster_balanced=False\ncluster_k=100\nmax_depth=3\nmin_df=5\nngram=2"
BLEND = "backend=ensemble\nsources=subjects-text-mllm:0.1477:1.1611,subjects-text-bonsai:0.8523:1.1119"
PROJECTS = {
    "subjects-record-bonsai": BONSAI,
    "classes-record-bonsai": BONSAI,
    "subjects-text-mllm": "backend=mllm",
    "subjects-text-bonsai": BONSAI,
    "subjects-text-ensemble": BLEND,
}
MLLM_BOOKS = 15_000


def read_books(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def text_of(book, track):
    values = (book.get(key) or "" for key in TRACKS[track])
    return " ".join(" ".join(v if isinstance(v, str) else " ".join(v) for v in values).split())


def annif(*arguments):
    """Run Annif to its end; return its CPU seconds, wall seconds and peak memory."""
    started = time.perf_counter()
    process = subprocess.Popen([ANNIF, *arguments], cwd=HOME, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"annif {' '.join(map(str, arguments))} failed")
    return {
        "cpu": usage.ru_utime + usage.ru_stime,
        "wall": time.perf_counter() - started,
        "peak_mb": usage.ru_maxrss / 1024,
    }


def write_corpus(data, project):
    target, track, backend = project.split("-")
    rows = (line.split("\t") for line in (data / f"{target}.tsv").read_text("utf-8").splitlines())
    uris = {notation: uri for uri, _, notation in rows}
    books = [book for book in read_books(data / "train.jsonl.xz") if book[target]]
    random.Random(0).shuffle(books)
    corpus = HOME / f"{project}.tsv"
    with corpus.open("w", encoding="utf-8") as out:
        for book in books[: MLLM_BOOKS if backend == "mllm" else None]:
            print(text_of(book, track), " ".join(uris[n] for n in book[target] if n in uris), sep="\t", file=out)
    return corpus


def prepare(data):
    """Train whatever is not cached yet; return each project's training figures."""
    if not ANNIF.exists():
        venv.create(HOME / "env", with_pip=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "annif[omikuji]"], check=True)
    (HOME / "projects.cfg").write_text(
        "\n".join(
            f"[{name}]\nname={name}\nlanguage=de\nanalyzer=snowball(german)\nlimit=100\n"
            f"vocab={name.split('-')[0]}\n{settings}\n"
            for name, settings in PROJECTS.items()
        )
    )
    for target in ("subjects", "classes"):
        if not (HOME / "data" / "vocabs" / target).exists():
            annif("load-vocab", target, data / f"{target}.tsv", "--language", "de")
    trained = {}
    for project, settings in PROJECTS.items():
        if settings == BLEND:
            continue
        cached = HOME / f"{project}.json"
        if not cached.exists():
            cached.write_text(json.dumps(annif("train", project, write_corpus(data, project))))
        trained[project] = json.loads(cached.read_text())
    return trained


if __name__ == "__main__":
    print(json.dumps(prepare(Path(sys.argv[1]).resolve()), indent=2))
