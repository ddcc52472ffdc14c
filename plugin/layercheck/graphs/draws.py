"""Makes a case in which both sides get the same draws, so that what surrounds a random op is compared by value."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from layercheck.core import dtypes
from layercheck.core.case import Case, ComparisonMode
from layercheck.core.model import Array, Tensors, TensorSpec
from layercheck.graphs import edits, output_checks
from layercheck.graphs.cases import build_case, draft_of
from layercheck.graphs.graph import SWITCHES, Graph, NodeDef, canonical, dtype_name, split_tensor
from layercheck.graphs.reference import Reference

SAMPLERS = ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")
"""The random ops that take nothing but a shape."""
POOL_SIZE = 4099
"""A prime, so that the pool doesn't repeat in step with a tensor's rows."""


def with_same_draws(case: Case) -> Case | None:
    """None if the graph has no unseeded op, or nothing before or after one."""
    if not any(check.mode in (ComparisonMode.DISTRIBUTION, ComparisonMode.SHUFFLED) for check in case.checks.values()):
        return None
    draft = draft_of(case)
    graph = draft.graph
    lineage = output_checks.lineage_of(graph, list(graph.nodes.values()))
    random = [node for node in graph.nodes.values() if output_checks.is_unseeded(node)]
    has_frames = any(node.op in SWITCHES for node in graph.nodes.values())
    fed = [] if has_frames else random
    drawn = {f"{node.name}:{port}" for node in random for port in range(len(graph.ports(node)))}
    outputs = {
        label: tensor
        for label, tensor in (draft.outputs or {}).items()
        if split_tensor(tensor)[0] in lineage.random and output_checks.source_of(graph, tensor) not in drawn
    }
    outputs |= {tensor: tensor for tensor in _computed_operands(graph, fed, lineage.computed) if tensor not in drawn}
    if not outputs:
        return None
    for number, node in enumerate(fed):
        node.attr["seed"].i, node.attr["seed2"].i = 1, number  # So that a failure is the same in the next run.
    input_sets = _feed_draws(graph, sorted(drawn) if fed else [], case)
    if has_frames:
        _pool_draws(graph.definition.node, in_function=False)
    for function in graph.definition.library.function:
        _pool_draws(function.node_def, in_function=True)
    draft = replace(draft, graph=Graph(graph.definition), input_sets=input_sets, outputs=outputs)
    return _with_tolerances_of(case, build_case(case.name, draft, case.model.precision))


def _computed_operands(graph: Graph, nodes: Iterable[NodeDef], computed: set[str]) -> list[str]:
    """Such as the logits that are sampled from, which a distribution alone checks only loosely."""
    operands = (canonical(tensor) for node in nodes for tensor in node.input if not tensor.startswith("^"))
    return [each for each in operands if split_tensor(each)[0] in computed and graph.dtype_of(each) in dtypes.FLOATS]


def _feed_draws(graph: Graph, tensors: list[str], case: Case) -> Mapping[str, Tensors]:
    """Turns the tensors into inputs, and returns the input sets with one of TensorFlow's draws added to each."""
    if not tensors:
        return case.input_sets
    with closing(Reference(graph.definition, tensors, case.timeout)) as reference:
        draws = {name: reference(feeds) for name, feeds in case.input_sets.items()}
    names = {tensor: graph.unused_name("{}_drawn_{}".format(*split_tensor(tensor))) for tensor in tensors}
    for tensor, name in names.items():
        shapes = {each[tensor].shape for each in draws.values()}
        shape = shapes.pop() if len(shapes) == 1 else (None,) * len(shapes.pop())
        graph.definition.node.append(edits.new_placeholder(TensorSpec(name, graph.dtype_of(tensor), shape)))
    for node in graph.nodes.values():
        node.input[:] = [each if each.startswith("^") else names.get(canonical(each), each) for each in node.input]
    return {
        set_name: {**feeds, **{name: draws[set_name][tensor] for tensor, name in names.items()}}
        for set_name, feeds in case.input_sets.items()
    }


def _pool_draws(body: Any, *, in_function: bool) -> None:
    """Nothing can be fed inside a loop or a branch. There, a sampler takes its values from a constant pool."""
    for node in [node for node in body if node.op in SAMPLERS and output_checks.is_unseeded(node)]:
        *helpers, reshape = _pooled(node, in_function=in_function)
        node.CopyFrom(reshape)
        body.extend(helpers)


def _pooled(sampler: NodeDef, *, in_function: bool) -> list[NodeDef]:
    """reshape(gather(pool, range(size) % POOL_SIZE), shape), whose last node takes the sampler's place."""
    shape, index, dtype = sampler.input[0], dtype_name(sampler.attr["T"].type), dtype_name(sampler.attr["dtype"].type)

    def name(part: str) -> str:
        return f"{sampler.name}/layercheck_{part}"

    def port(part: str, role: str = "output") -> str:
        return f"{name(part)}:{role}:0" if in_function else name(part)

    after = [] if in_function else [f"^{split_tensor(shape)[0]}"]
    numbers = {"zero": 0, "one": 1, "period": POOL_SIZE}
    return [
        edits.new_constant(name("pool"), _pool(sampler.op, dtype), *after),
        *(edits.new_constant(name(part), np.array(value, index), *after) for part, value in numbers.items()),
        edits.new_node(name("size"), "Prod", shape, port("zero"), T=index, Tidx=index),
        edits.new_node(name("range"), "Range", port("zero"), port("size"), port("one"), Tidx=index),
        edits.new_node(name("places"), "FloorMod", port("range"), port("period"), T=index),
        edits.new_node(
            name("flat"),
            "GatherV2",
            port("pool"),
            port("places", "z"),
            port("zero"),
            Tparams=dtype,
            Tindices=index,
            Taxis=index,
        ),
        edits.new_node(sampler.name, "Reshape", port("flat"), *sampler.input, T=dtype, Tshape=index),
    ]


def _pool(op: str, dtype: str) -> Array:
    rng = np.random.default_rng(0)
    # Multiples of 2^-7 below 2, which every float type holds.
    values = rng.random(POOL_SIZE) if op == "RandomUniform" else rng.standard_normal(POOL_SIZE).clip(-1.99, 1.99)
    return dtypes.as_array(np.floor(values * 128) / 128, dtype)


def _with_tolerances_of(original: Case, case: Case) -> Case:
    """The test may have given its own."""
    tolerances = {check.label: check.tolerance for check in original.checks.values()}
    checks = {
        name: replace(each, tolerance=tolerances.get(each.label, each.tolerance)) for name, each in case.checks.items()
    }
    return replace(case, checks=checks)
