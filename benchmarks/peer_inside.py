"""Runs in Annif's own environment and folder, and prints what it measured as JSON.

usage: peer_inside.py suggest|predict PROJECT TEXTS
"""

import json
import multiprocessing
import sys
import time
from pathlib import Path

from annif.corpus import Document
from annif.registry import AnnifRegistry

BATCH = 32  # as in `annif eval`
LIMIT = 20
PROCESSES = 2

task, name, texts_path = sys.argv[1:]
texts = json.loads(Path(texts_path).read_text("utf-8"))
project = AnnifRegistry("projects.cfg", "data", init_projects=False).get_project(name)


def suggested(batch):
    lists = project.suggest([Document(text) for text in batch]).filter(LIMIT)
    return [[(project.subjects[hit.subject_id].notation, float(hit.score)) for hit in hits] for hits in lists]


def suggest():
    """The model is loaded once and shared by forked processes, as `annif eval --jobs 2` does it."""
    started = time.perf_counter()
    project.initialize(parallel=True)
    loading = time.perf_counter() - started
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    with multiprocessing.get_context("fork").Pool(PROCESSES) as pool:
        pool.map(suggested, [texts[:BATCH]] * PROCESSES, chunksize=1)
        started = time.perf_counter()
        lists = [hits for batch in pool.map(suggested, batches, chunksize=1) for hits in batch]
        rate = len(texts) / (time.perf_counter() - started)
    return {"loading": loading, "rate": rate, "lists": lists}


def predict():
    """Omikuji alone, on one thread, with the features ready."""
    project.initialize()
    model = project.backend._model
    model.init_prediction_thread_pool(1)
    vectors = project.backend.vectorizer.transform(texts)
    rows = [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in vectors if row.nnz]
    started = time.process_time()
    for row in rows:
        model.predict(row, top_k=LIMIT)
    return {"seconds_a_book": (time.process_time() - started) / len(rows)}


print(json.dumps({"suggest": suggest, "predict": predict}[task]()))
