"""Puts independent cases side by side in one model, and takes that model's execution apart again."""

from collections.abc import Sequence
from dataclasses import replace

import tensorflow as tf

from layercheck.core.case import Case, Expect
from layercheck.core.execution import Execution
from layercheck.core.model import Array, Model, Tensors, TensorSpec

# Converters rewrite a model with these as a whole, so the cases in it would not be independent.
CONTROL_FLOW = frozenset({"If", "StatelessIf", "While", "StatelessWhile", "Switch", "Enter", "PartitionedCall"})


def can_fuse(case: Case) -> bool:
    is_plain = not case.stateful and case.expect == Expect() and CONTROL_FLOW.isdisjoint(case.ops)
    return is_plain and bool(case.model.inputs) and not any("Call" in op or "TensorArray" in op for op in case.ops)


def is_dynamic(case: Case) -> bool:
    """One unknown size makes a runtime treat the whole model as dynamic, so such cases keep to themselves."""
    return any(spec.shape is None or None in spec.shape for spec in case.model.inputs)


def fuse(cases: Sequence[Case]) -> tuple[Model, dict[str, Tensors]]:
    """The model, and its input sets: round N feeds each case its Nth set, or its first once it has no more."""
    graph = tf.compat.v1.GraphDef()
    inputs: list[TensorSpec] = []
    outputs: list[TensorSpec] = []
    rounds: list[dict[str, Array]] = [{} for _ in range(max(len(case.input_sets) for case in cases))]
    for index, case in enumerate(cases):
        prefix, start = _prefix(index), len(graph.node)
        graph.MergeFromString(case.model.graph)
        for node in graph.node[start:]:
            node.name = prefix + node.name
            node.input[:] = [f"^{prefix}{name[1:]}" if name[0] == "^" else prefix + name for name in node.input]
            node.attr.pop("_class", None)
        inputs += [replace(spec, name=prefix + spec.name) for spec in case.model.inputs]
        outputs += [replace(spec, name=prefix + spec.name) for spec in case.model.outputs]
        sets = list(case.input_sets.values())
        for number, feeds in enumerate(rounds):
            feeds.update({prefix + name: value for name, value in sets[number if number < len(sets) else 0].items()})
    model = Model(graph.SerializeToString(), tuple(inputs), tuple(outputs), cases[0].model.precision)
    return model, {str(number): feeds for number, feeds in enumerate(rounds)}


def split(cases: Sequence[Case], whole: Execution) -> list[Execution]:
    """For an execution without failures. An output that belongs to no case goes to each, to be counted."""
    assert whole.shapes is not None
    owned = {_prefix(index) + name for index, case in enumerate(cases) for name in case.checks}
    strays = {
        number: {name: outputs[name] for name in outputs.keys() - owned} for number, outputs in whole.outputs.items()
    }
    parts = []
    for index, case in enumerate(cases):
        names = {name: _prefix(index) + name for name in case.checks}
        part = Execution({name: whole.shapes.get(fused) for name, fused in names.items()})
        for set_name, (number, outputs) in zip(case.input_sets, whole.outputs.items(), strict=False):
            own = {name: outputs[fused] for name, fused in names.items() if fused in outputs}
            part.outputs[set_name] = own | strays[number]
        parts.append(part)
    return parts


def _prefix(index: int) -> str:
    return f"case{index}/"
