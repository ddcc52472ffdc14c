"""What TensorFlow's op and kernel registries say about an op."""

from functools import cache
from typing import Any

import numpy as np
from tensorflow.python.framework import kernels

from layercheck.core import dtypes
from layercheck.graphs.graph import dtype_name, op_definition


def definition(op: str) -> Any:
    if op_definition(op) is None:
        raise ValueError(f"TensorFlow has no op '{op}'; for a pattern of several ops, pass pattern=True")
    return op_definition(op)


def swept_attribute(op: str) -> str | None:
    names = [attribute.name for attribute in definition(op).attr if attribute.type == "type"]
    return "T" if "T" in names else next(iter(names), None)


@cache
def cpu_dtypes(op: str, type_attr: str | None = None) -> tuple[str, ...]:
    """The dtypes that the op's definition allows and that it has a CPU kernel for."""
    name = type_attr or swept_attribute(op)
    if name is None:
        fixed = [argument.type for argument in (*definition(op).input_arg, *definition(op).output_arg)]
        return (dtype_name(fixed[0]),)
    attribute = next(attribute for attribute in definition(op).attr if attribute.name == name)
    implemented: set[str] = set()
    for kernel in kernels.get_registered_kernels_for_op(op).kernel:
        if kernel.device_type == "CPU" and not kernel.label:
            limits = [limit.allowed_values for limit in kernel.constraint if limit.name == name]
            implemented |= _allowed(limits[0]) if limits else set(dtypes.ALL)
    return tuple(dtype for dtype in dtypes.ALL if dtype in implemented & _allowed(attribute.allowed_values))


def _allowed(values: Any) -> set[str]:
    return {dtype_name(enum) for enum in values.list.type} or set(dtypes.ALL)


def plain_input_dtypes(op: str, type_attr: str | None, dtype: str, arguments: dict[str, Any]) -> dict[str, str]:
    """For each single input of the raw op, the dtype that a plain Python value for it gets."""
    defaults = {attribute.name: attribute.default_value.type for attribute in definition(op).attr}
    swept = type_attr or swept_attribute(op)
    found = {}
    for argument in definition(op).input_arg:
        value = arguments.get(argument.name)
        if argument.number_attr or argument.type_list_attr:
            continue
        if isinstance(value, np.ndarray | np.generic):
            found[argument.name] = dtypes.name_of(value.dtype)
        elif argument.type_attr == swept:
            found[argument.name] = dtype
        else:
            # Some index types default to int64, but TensorFlow reads a Python integer as int32 where it may.
            is_index = argument.type_attr and np.asarray(value).dtype.kind == "i"
            enum = argument.type or defaults.get(argument.type_attr)
            found[argument.name] = dtype_name(enum) if enum and not is_index else "int32"
    return found
