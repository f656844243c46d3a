"""The methods that can build a collection's tree, each as one object."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Blocks
from dendrosearch.base.errors import InputError
from dendrosearch.base.options import completed, defaults, picked
from dendrosearch.clustering.ahc import sim_ahc
from dendrosearch.clustering.ahc.sim_ahc import Similarities
from dendrosearch.clustering.cocluster import coclustering
from dendrosearch.clustering.cocluster.coclustering import Parts
from dendrosearch.clustering.fuzzy.triadic import Sentences, compare_triadic
from dendrosearch.clustering.graph.blending import Blend, compare_blend
from dendrosearch.clustering.graph.neighbors.search import Accuracy
from dendrosearch.clustering.options import SIMILARITIES, FTSimOptions, MethodOptions, TreeOptions
from dendrosearch.clustering.tree.tree import Tree, flat_tree, prune

Embedded = TypeVar("Embedded")
Compared = TypeVar("Compared")


class Inputs(Protocol):
    """What a method may ask for about the documents."""

    @property
    def vectors(self) -> Blocks: ...

    def embeddings(self) -> Blocks: ...

    def sentences(self, options: FTSimOptions) -> Sentences: ...


class BuiltTree(NamedTuple):
    tree: Tree  # over the rows
    columns: Array = np.empty(0, np.int32)  # the columns that are leaves too, in tree order
    column_spans: Array = np.empty((0, 2), np.int32)  # for each node, its range of those


@dataclass(frozen=True)
class Method(ABC, Generic[Embedded, Compared]):
    """A way to build a tree in three steps, so that trees which differ in one share the earlier."""

    name: ClassVar[str]
    similarities: ClassVar[Sequence[str]] = ("linear", "gaussian")
    is_flat: ClassVar[bool] = False  # its clusters are not merged, so `options` do not matter

    options: TreeOptions

    @classmethod
    def takes(cls, setting: str) -> bool:
        return setting in cls.__dataclass_fields__

    @classmethod
    def of(cls, options: TreeOptions, settings: Mapping[str, Any]) -> Self:
        """Make the method from those of the `settings` that it takes."""
        if options.kernel not in cls.similarities:
            takers = (name for name, kind in METHODS.items() if options.kernel in kind.similarities)
            raise InputError(f"Only {' and '.join(takers)} takes the {options.kernel} similarity.")
        is_ft_sim = options.kernel == "ft-sim"
        ft_sim = completed(FTSimOptions, picked(FTSimOptions, settings)) if is_ft_sim else None
        values = {**settings, "options": options, "ft_sim": ft_sim}
        return cls(**{name: value for name, value in values.items() if cls.takes(name)})

    def settings(self) -> dict[str, Any]:
        """Return what the manifest records, from which `stored_method` makes the method again."""
        values = asdict(self)
        tree, ft_sim = values.pop("options"), values.pop("ft_sim", None) or {}
        counts = {name: count for name, count in values.items() if count}
        return {"method": self.name, **({} if self.is_flat else tree), **ft_sim, **counts}

    def accuracy(self, compared: Compared) -> Accuracy | None:
        """Tell how good the neighbours are, if they are approximate."""
        return next((each.accuracy for each in self.kept(compared) if each.accuracy), None)

    @abstractmethod
    def embed(self, inputs: Inputs) -> Embedded:
        """Turn the documents into the points that are to be compared."""

    @abstractmethod
    def compare(self, embedded: Embedded) -> Compared:
        """Find the similarities to keep."""

    @abstractmethod
    def merge(self, compared: Compared) -> BuiltTree:
        """Make the tree. If every pair was kept, this uses up `compared`."""

    @abstractmethod
    def kept(self, compared: Compared) -> list[Similarities]:
        """List the similarities that `compare` kept."""


@dataclass(frozen=True)
class SimAhc(Method[Blocks | Blend | Sentences, Similarities]):
    name, similarities = "sim-ahc", SIMILARITIES

    ft_sim: FTSimOptions | None = None

    def embed(self, inputs: Inputs) -> Blocks | Blend | Sentences:
        if self.ft_sim:
            return inputs.sentences(self.ft_sim)
        is_blend = self.options.kernel == "semantic"
        return Blend.of(inputs.vectors, inputs.embeddings()) if is_blend else inputs.vectors

    def compare(self, embedded: Blocks | Blend | Sentences) -> Similarities:
        if isinstance(embedded, Sentences) and self.ft_sim:
            return compare_triadic(embedded, self.ft_sim, self.options)
        if isinstance(embedded, Blend):
            return compare_blend(embedded, self.options)
        return sim_ahc.compare(embedded, self.options)

    def merge(self, compared: Similarities) -> BuiltTree:
        return BuiltTree(sim_ahc.merge(compared, self.options.linkage))

    def kept(self, compared: Similarities) -> list[Similarities]:
        return [compared]


@dataclass(frozen=True)
class ShCoClust(Method[Parts[Blocks], Parts[Similarities]]):
    name = "shcoclust"

    n_components: int | None = None

    def embed(self, inputs: Inputs) -> Parts[Blocks]:
        return coclustering.embed_parts(inputs.vectors, self.n_components, self.options)

    def compare(self, embedded: Parts[Blocks]) -> Parts[Similarities]:
        return coclustering.compare_parts(embedded, self.options)

    def merge(self, compared: Parts[Similarities]) -> BuiltTree:
        return _over_rows(self.joint_tree(compared), compared.shape[0])

    def joint_tree(self, compared: Parts[Similarities]) -> Tree:
        """Make the tree whose leaves are the rows and then the columns."""
        return coclustering.merge_parts(compared, self.options.linkage)

    def kept(self, compared: Parts[Similarities]) -> list[Similarities]:
        return [part for part in compared.contents if part is not None]


@dataclass(frozen=True)
class Dhillon(Method[Blocks, Blocks]):
    name, is_flat = "dhillon", True

    n_components: int | None = None
    n_clusters: int = 0

    def __post_init__(self) -> None:
        if not self.n_clusters:
            raise InputError("The dhillon method needs a number of clusters, with -k.")

    def embed(self, inputs: Inputs) -> Blocks:
        return inputs.vectors

    def compare(self, embedded: Blocks) -> Blocks:
        return embedded

    def merge(self, compared: Blocks) -> BuiltTree:
        clusters = coclustering.dhillon(compared, self.n_clusters, self.n_components)
        return _over_rows(flat_tree(clusters), compared.shape[0])

    def kept(self, compared: Blocks) -> list[Similarities]:
        return []


AnyMethod = Method[Any, Any]
METHODS: dict[str, type[AnyMethod]] = {kind.name: kind for kind in (SimAhc, ShCoClust, Dhillon)}


def chosen_method(
    asked: MethodOptions, usual: TreeOptions, n_components: int | None, has_embeddings: bool
) -> AnyMethod:
    """Make the method that a user asks for, with a preset's defaults."""
    options = defaults(MethodOptions) | asked
    kind = METHODS[options["method"]]
    is_semantic = has_embeddings and "semantic" in kind.similarities
    similarity = options["similarity"] or ("semantic" if is_semantic else "linear")
    choices = options["dense"] + len(asked.keys() & {"n_neighbors", "threshold", "percentile"})
    if choices > 1:
        raise InputError("Give only one of neighbours, threshold, percentile and dense.")
    if similarity != "ft-sim" and picked(FTSimOptions, asked):
        raise InputError("Only ft-sim takes iterations, splits, phrases and the like.")
    if asked.get("sentences") and "phrases" in asked:
        raise InputError("FT-Sim takes sentences or phrases, and not both.")
    if similarity != "gaussian" and "gamma" in asked:
        raise InputError("Only the Gaussian similarity takes a gamma.")
    if "n_components" in asked and not kind.takes("n_components"):
        raise InputError("Only shcoclust and dhillon take a number of components.")
    if "n_clusters" in asked and not kind.is_flat:
        raise InputError("A tree needs no number of clusters; cut it with `overview -k`.")
    kept = {} if choices else {"n_neighbors": usual.n_neighbors}
    counts = {} if kind.is_flat else {"n_components": options["n_components"] or n_components}
    return stored_method({**options, "kernel": similarity, **kept, **counts})


def stored_method(settings: Mapping[str, Any]) -> AnyMethod:
    names = settings.keys() & {field.name for field in fields(TreeOptions)}
    options = TreeOptions(**{name: settings[name] for name in names})
    return METHODS[settings["method"]].of(options, settings)


def _over_rows(whole: Tree, n_rows: int) -> BuiltTree:
    """Split a tree of rows and columns into one of the rows, and each node's span of columns."""
    tree, origins, _ = prune(whole, np.arange(n_rows))
    positions = np.flatnonzero(whole.order >= n_rows)
    starts = whole.starts[origins]
    spans = np.searchsorted(positions, np.column_stack([starts, starts + whole.sizes[origins]]))
    columns = whole.order[positions] - n_rows
    return BuiltTree(tree, columns=columns, column_spans=spans.astype(np.int32))
