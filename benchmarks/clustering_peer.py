"""scikit-learn's tf-idf and spectral clustering, in a process that imports nothing of enricher.

usage: clustering_peer.py FILE GROUPS SOLVER
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

from sklearn.cluster import SpectralClustering
from sklearn.feature_extraction.text import TfidfVectorizer


def spectral(books, groups, solver):
    texts = (" ".join((book.title, book.abstract, book.contents, *book.keywords, *book.series)) for book in books)
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    method = SpectralClustering(
        groups, affinity="nearest_neighbors", n_neighbors=15, eigen_solver=solver, random_state=0
    )
    return method.fit_predict(vectors)


if __name__ == "__main__":
    file, groups, solver = sys.argv[1:]
    with Path(file).open("rb") as lines:
        print(*spectral([SimpleNamespace(**json.loads(line)) for line in lines], int(groups), solver), sep="\n")
