"""A stand-in for Ray Data in the case's own process, since the real one takes seconds to start.

It keeps the order of rows, and has only what RLlib's recorder and readers call.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unittest import mock

import numpy as np
import ray.data
import torch

Row = dict[str, Any]


class Dataset:
    """Rows that are computed anew for each pass over them, as those of Ray Data are."""

    def __init__(self, rows: Callable[[], Iterable[Row]], files: dict[str, list[Row]]) -> None:
        self.rows = rows
        self.files = files

    def __getattr__(self, name: str) -> Any:
        # Raised here, it counts as the law's fault and not as RLlib's.
        raise AttributeError(f"the stand-in for Ray Data has no {name}")

    def write_parquet(self, path: str, **kwargs: Any) -> None:
        self.files.setdefault(path, []).extend(self.rows())

    def materialize(self) -> Dataset:
        rows = list(self.rows())
        return Dataset(lambda: rows, self.files)

    def map_batches(
        self, mapper: type, *, fn_constructor_kwargs: dict, batch_size: int, **kwargs: Any
    ) -> Dataset:
        def rows() -> Iterator[Row]:
            function = mapper(**fn_constructor_kwargs)
            for batch in self.iter_batches(batch_size=batch_size):
                yield from rows_of(function(batch))

        return Dataset(rows, self.files)

    def iterator(self) -> Dataset:
        return self

    def iter_batches(self, *, batch_size: int, **kwargs: Any) -> Batches:
        collate, finalize = kwargs.get("_collate_fn"), kwargs.get("_finalize_fn")

        def finish(batch: Any) -> Any:
            batch = collate(batch) if collate else batch
            return finalize(batch) if finalize else batch

        return Batches(self, batch_size, finish)

    # Ray 2.48 calls it by this name.
    _iter_batches = iter_batches

    def iter_torch_batches(self, *, batch_size: int, device: Any, **kwargs: Any) -> Batches:
        def finish(batch: dict) -> dict:
            return {name: torch.as_tensor(column, device=device) for name, column in batch.items()}

        return Batches(self, batch_size, finish)


# Some releases tell an iterator from a batch by its class.
ray.data.DataIterator.register(Dataset)


class Batches:
    def __init__(self, dataset: Dataset, size: int, finish: Callable[[dict], Any]) -> None:
        self.dataset, self.size, self.finish = dataset, size, finish

    def __iter__(self) -> Iterator[Any]:
        rows = list(self.dataset.rows())
        for start in range(0, len(rows), self.size):
            yield self.finish(columns_of(rows[start : start + self.size]))


def columns_of(rows: list[Row]) -> dict[str, np.ndarray]:
    """Return a batch. Numbers and arrays of one shape are stacked, and all else stays an object."""
    columns = {}
    for name in rows[0]:
        values = [row[name] for row in rows]
        is_array = isinstance(values[0], (np.ndarray, np.number, np.bool_, int, float))
        if is_array and len({np.shape(value) for value in values}) == 1:
            columns[name] = np.stack(values)
            continue
        columns[name] = np.empty(len(values), object)
        for index, value in enumerate(values):
            columns[name][index] = value
    return columns


def rows_of(batch: dict[str, Any]) -> list[Row]:
    columns = [x.detach().numpy() if torch.is_tensor(x) else x for x in batch.values()]
    return [dict(zip(batch, values)) for values in zip(*columns, strict=True)]


@contextlib.contextmanager
def in_place_of_ray_data() -> Iterator[dict[str, list[Row]]]:
    """Replace `from_items` and `read_parquet`, and yield the rows of each file by its path."""
    files: dict[str, list[Row]] = {}

    def from_items(items: list) -> Dataset:
        rows = [item if isinstance(item, dict) else {"item": item} for item in items]
        return Dataset(lambda: rows, files)

    def read_parquet(folders: list[str], **kwargs: Any) -> Dataset:
        paths = [path for path in sorted(files) if path.startswith(tuple(folders))]
        return from_items([row for path in paths for row in files[path]])

    with mock.patch.multiple(ray.data, from_items=from_items, read_parquet=read_parquet):
        yield files


@functools.cache
def msgpack_numpy() -> Any:
    """Return the package that recorded episodes need. If the cell lacks it, install a stand-in."""

    def encode(value: Any) -> dict:
        array = np.asarray(value)
        return {"array": array.tobytes(), "dtype": array.dtype.str, "shape": array.shape}

    def decode(packed: dict) -> Any:
        if "array" not in packed:
            return packed
        return np.frombuffer(packed["array"], packed["dtype"]).reshape(packed["shape"]).copy()[()]

    if importlib.util.find_spec("msgpack_numpy") is None:
        sys.modules["msgpack_numpy"] = types.SimpleNamespace(encode=encode, decode=decode)
    return importlib.import_module("msgpack_numpy")
