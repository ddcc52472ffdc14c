"""Makes a case that exposes a model's inner tensors, where its outputs say too little about them.

With fresh weights, a deep model gives nearly the same output whatever goes in, and so whatever a layer does.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from layercheck.core import dtypes
from layercheck.core.case import Case, ComparisonMode, OutputCheck
from layercheck.core.compare import compare
from layercheck.core.judge import Oracle
from layercheck.core.model import Array
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs import output_checks
from layercheck.graphs.cases import build_case, draft_of
from layercheck.graphs.graph import PLUMBING, SHAPE_OPS, SWITCHES, Graph, canonical, split_tensor
from layercheck.graphs.reference import LOOPS

MOST_TENSORS = 200
"""Converters slow down badly with thousands of outputs. A fault between two of the sample shows in the later one."""
BLURRING = 100
WIDEST_BLUR = 0.05
"""An output hardly depends on the inputs if others move it by less than BLURRING tolerances, or than this."""
UNDERFLOW_MARGIN = 1024
"""Fresh weights shrink values until they underflow. In f16, this reaches up to the smallest normal number."""
READS_NO_VALUES = SHAPE_OPS | {"ZerosLike", "OnesLike"}


def with_inner_tensors(case: Case, oracle: Oracle) -> Case | None:
    """None if every output follows the inputs, or has no computed tensor before it. A case about one op has none."""
    if case.op or case.stateful or not case.model.inputs or not set(SWITCHES).isdisjoint(case.ops):
        return None
    draft = draft_of(case)
    numb = _numb_outputs(case, oracle) if _inner_tensors(draft.graph, list(case.checks), case.checks) else []
    if not (numb and (inner := _inner_tensors(draft.graph, numb, case.checks))):
        return None
    chosen = inner[:: -(-len(inner) // MOST_TENSORS)]
    exposed = build_case(case.name, replace(draft, outputs={tensor: tensor for tensor in chosen}), case.model.precision)
    # A test's flat tolerance would swallow the small values that this is about, but its leniency carries over.
    rtol = max(case.checks[name].tolerance.rtol for name in numb)
    return replace(exposed, checks={name: _for_inner_tensor(check, rtol) for name, check in exposed.checks.items()})


def _for_inner_tensor(check: OutputCheck, rtol: float) -> OutputCheck:
    own = check.tolerance
    return replace(check, tolerance=replace(own, rtol=max(rtol, own.rtol), atol=UNDERFLOW_MARGIN * own.atol))


def _numb_outputs(case: Case, oracle: Oracle) -> list[str]:
    set_name, feeds = next(iter(case.input_sets.items()))
    try:
        # A loop that counts a float down may never end on other numbers.
        scale = 0.6 if LOOPS.isdisjoint(case.ops) else 1.0
        moved = oracle.run({name: _other_values(value, scale) for name, value in feeds.items()})
    except BrokenTestError:
        return []  # They matter enough to be refused.
    expected = oracle.expected[set_name]
    return [name for name, check in case.checks.items() if _is_numb(check, expected[name], moved[name])]


def _other_values(value: Array, scale: float) -> Array:
    """Integers are often indices, so they only change places."""
    shifted = np.roll(value, 1)
    dtype = dtypes.name_of(value.dtype)
    return dtypes.as_array(shifted * scale, dtype) if dtype in dtypes.INEXACT else shifted


def _is_numb(check: OutputCheck, expected: Array, moved: Array) -> bool:
    rtol = check.tolerance.rtol
    blurred = replace(check.tolerance, rtol=max(rtol, min(BLURRING * rtol, WIDEST_BLUR)))
    return check.mode is ComparisonMode.VALUES and expected.size > 0 and not compare(expected, moved, blurred).problem


def _inner_tensors(graph: Graph, ends: list[str], outputs: Iterable[str]) -> list[str]:
    """The float tensors that are computed from the inputs on the way to these ends, in the graph's order."""
    nodes = [node for node in graph.ancestors(ends) if node.op not in READS_NO_VALUES]
    if sum(node.op not in PLUMBING for node in nodes) < 2:
        return []
    varying = output_checks.descendants(nodes, (spec.name for spec in graph.placeholders))
    computed = output_checks.lineage_of(graph, nodes).computed
    seen = {output_checks.source_of(graph, name) for name in outputs}
    used = (
        canonical(each) for node in nodes if node.name in varying for each in node.input if not each.startswith("^")
    )
    return [
        tensor
        for tensor in dict.fromkeys(used)
        if (name := split_tensor(tensor)[0]) in varying and name in computed and tensor not in seen
        if graph.nodes[name].op not in PLUMBING and graph.dtype_of(tensor) in dtypes.FLOATS
    ]
