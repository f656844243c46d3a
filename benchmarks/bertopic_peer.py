"""python bertopic_peer.py TEXTS K VECTORS TOPICS has BERTopic put a JSON list of texts in K topics.

It runs in an environment of its own, since it needs an older `tokenizers` than we do. It embeds the
texts only if there is no VECTORS file yet, and prints the seconds that it took, without imports.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer

texts_file, k, vectors_file, topics_file = sys.argv[1:]
texts = json.loads(Path(texts_file).read_text())
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
start = time.perf_counter()
if not Path(vectors_file).exists():
    np.save(vectors_file, encoder.encode(texts))
vectors = np.load(vectors_file)
model = BERTopic(embedding_model=encoder, nr_topics=int(k) + 1)  # the outliers count as one
topics, _ = model.fit_transform(texts, vectors)
if -1 in topics:
    topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
np.save(topics_file, topics)
print(time.perf_counter() - start)
