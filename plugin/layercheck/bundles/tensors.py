"""Tensors in .npz files, without pickle.

numpy can't save bf16, so it is widened to f32, which loses nothing. numpy's byte strings drop trailing NULs, so each
string is stored with one more byte at its end.
"""

import io
import zipfile
from collections.abc import Mapping

import numpy as np

from layercheck.bundles.manifest import BUNDLE_LIMIT, Index, Stored
from layercheck.bundles.names import slug
from layercheck.core import dtypes
from layercheck.core.model import Array, Tensors

STRING_END = b"$"


def encode(sets: Mapping[str, Tensors]) -> tuple[Index, bytes]:
    """Leaves out a tensor of a dtype that no graph has, which only a faulty backend can give."""
    index: Index = {set_name: {} for set_name in sets}
    arrays: dict[str, Array] = {}
    for set_name, tensors in sets.items():
        for name, array in tensors.items():
            if (dtype := dtypes.name_of(array.dtype)) in dtypes.ALL:
                key = f"{len(arrays)}-{slug(f'{set_name} {name}')}"
                index[set_name][name], arrays[key] = Stored(key, dtype), _plain(array, dtype)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return index, content.getvalue()


def decode(index: Index, content: bytes) -> dict[str, Tensors]:
    """Raises ValueError where the content is not what the index says."""
    keys = [stored.key for tensors in index.values() for stored in tensors.values()]
    if len(set(keys)) < len(keys):
        raise ValueError("two tensors share a key")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > BUNDLE_LIMIT:
            raise ValueError(f"it unpacks to more than the limit of {BUNDLE_LIMIT >> 20} MiB")
        return {
            set_name: {name: _read(archive, stored) for name, stored in tensors.items()}
            for set_name, tensors in index.items()
        }


def _plain(array: Array, dtype: str) -> Array:
    if dtype == "string":
        items = [item + STRING_END for item in dtypes.as_array(array, dtype).flat]
        return np.array(items, np.bytes_).reshape(array.shape)
    return dtypes.as_array(array, "float32") if dtype == "bfloat16" else array


def _read(archive: zipfile.ZipFile, stored: Stored) -> Array:
    with archive.open(f"{stored.key}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
    if stored.dtype == "string" and array.dtype.kind == "S" and array.itemsize:
        return np.array([bytes(item[:-1]) for item in array.flat], object).reshape(array.shape)
    if stored.dtype not in dtypes.ALL or array.dtype.name != stored.dtype.replace("bfloat16", "float32"):
        raise ValueError(f"'{stored.key}' holds {array.dtype.name}, not {stored.dtype}")
    return dtypes.as_array(array, stored.dtype)
