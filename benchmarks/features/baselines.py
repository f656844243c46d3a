"""What each feature is held against: the quickest way to do its job with other libraries.

Each takes the paths of its inputs and gives a function of one query. None imports dendrosearch.
"""

import json
import os
import tempfile

from benchmarks import peers
from benchmarks.features.formats import FORMATS


def tantivy_index(source):
    """The usual library's bare reading of the format, into tantivy."""
    read = (FORMATS.get(source.name) or FORMATS[f"docs{source.suffix}"]).read

    def index(_):
        with tempfile.TemporaryDirectory() as folder:
            peers.tantivy_index(read(source), folder)

    return index


def tantivy_change(folder, source=None):
    """Adding some records, or else removing one, with no tree to mend."""
    import tantivy

    def change(query):
        writer = tantivy.Index.open(str(folder)).writer()
        for record in FORMATS["docs.jsonl"].read(source) if source else ():
            writer.add_document(peers.tantivy_document(record))
        if not source:
            writer.delete_documents_by_term("id", query)
        writer.commit()
        writer.wait_merging_threads()

    return change


def tantivy_hits(folder, count=10):
    import tantivy

    index = tantivy.Index.open(str(folder))
    searcher = index.searcher()

    def hits(query):
        parsed, _ = index.parse_query_lenient(query, ["title", "text"])
        return [searcher.doc(address) for _, address in searcher.search(parsed, count).hits]

    return hits


def tantivy_and_k_means(folder):
    """The top 200 hits in ten groups with their heaviest terms, as Carrot2 is used."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    hits = tantivy_hits(folder, 200)

    def groups(query):
        texts = [hit["text"][0][:600] for hit in hits(query)]
        if len(texts) > 10:
            vectors = TfidfVectorizer(stop_words="english").fit_transform(texts)
            KMeans(10, random_state=0).fit(vectors).cluster_centers_.argsort()

    return groups


def tantivy_and_ir_measures(folder, topics, qrels):
    """One ranking's measures, where an evaluation has five rankings, and the trees' too."""
    import ir_measures

    hits = tantivy_hits(folder, 1000)

    def evaluate(_):
        rows = (line.split("\t") for line in topics.read_text().splitlines())
        run = {key: {h["id"][0]: -at for at, h in enumerate(hits(words))} for key, words in rows}
        judged = ir_measures.read_trec_qrels(str(qrels))
        return ir_measures.calc_aggregate([ir_measures.AP, ir_measures.nDCG @ 10], judged, run)

    return evaluate


def neighbor_graph(matrix):
    """sparse_dot_topn's 30 neighbours, with no tree on them."""
    from scipy import sparse
    from sparse_dot_topn import sp_matmul_topn

    X = sparse.load_npz(matrix)
    return lambda _: sp_matmul_topn(X, X.T.tocsr(), 31, n_threads=os.cpu_count())


def spectral_coclustering(matrix):
    from scipy import sparse
    from sklearn.cluster import SpectralCoclustering

    X = sparse.load_npz(matrix)
    return lambda _: SpectralCoclustering(20, random_state=0).fit(X[X.getnnz(axis=1) > 0])


def class_tfidf(source, linkage):
    """SciPy's cut in twenty, and each cluster's heaviest terms in the way of BERTopic."""
    import numpy as np
    from scipy.cluster.hierarchy import fcluster
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = np.array([record["text"] for record in FORMATS["docs.jsonl"].read(source)], object)

    def label(_):
        clusters = fcluster(np.load(linkage), 20, "maxclust")
        joined = [" ".join(texts[clusters == cluster]) for cluster in np.unique(clusters)]
        TfidfVectorizer(stop_words="english").fit_transform(joined).toarray().argsort()

    return label


def json_dump(linkage):
    import numpy as np

    return lambda _: json.dumps(np.load(linkage).tolist())


def onnx_batches(source):
    """The same model on every core, in padded batches of texts cut at 256 tokens."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer, network = (
        hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_files_only=True)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    )
    editable = Tokenizer.from_file(tokenizer)
    editable.padding = editable.truncation = None
    encode, session = editable.compile().encode, onnxruntime.InferenceSession(network)

    def embed(_):
        records = FORMATS["docs.jsonl"].read(source)
        rows = sorted(
            (list(encode(f"{r['title']}\n{r['text']}").ids)[:256] for r in records), key=len
        )
        for batch in (rows[at : at + 32] for at in range(0, len(rows), 32)):
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            given = {"input_ids": ids, "attention_mask": ids.clip(0, 1), "token_type_ids": 0 * ids}
            session.run(None, given)

    return embed
