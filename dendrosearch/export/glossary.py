"""What the measures in a report mean, for a reader who did not run it."""

import re

# Each by a pattern that finds its name.
_MEANINGS = {
    r"E": "E is van Rijsbergen's measure of a set of documents: 1 less the weighted harmonic mean "
    "of its precision and recall. 0 is just the relevant documents, and 1 is none of them.",
    r"β": "β is how much recall counts in E against precision: half as much at 0.5, the same at 1, "
    "and twice as much at 2.",
    r"M?AP": "AP is a topic's average precision, at the ranks of its relevant documents. MAP is "
    "the mean over topics.",
    r"nDCG": "nDCG sums the grades of the top hits, discounted by rank, as a share of the best "
    "sum that is possible.",
    r"[PR]@\d+": "P@k and R@k are the precision and the recall of the top k hits.",
    r"ARI": "ARI, the adjusted Rand index, is how far two clusterings agree on which pairs belong "
    "together. It is 1 if they are the same, and 0 by chance.",
    r"NMI": "NMI, normalised mutual information, is how much a document's cluster tells of its "
    "class. It runs from 0 for nothing to 1 for everything.",
}


def meanings(text: str) -> list[str]:
    """Explain each measure that a text names."""
    return [own for name, own in _MEANINGS.items() if re.search(rf"\b{name}\b", text)]
