"""Each feature through each interface, on library docstrings and on a tenth of them."""


def figures(pattern=""):
    from benchmarks.features.table import figures  # so that a baseline's process stays bare

    return figures(pattern)
