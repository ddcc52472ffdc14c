"""Lays a graph out as a sequence of steps, between any two of which it can be cut."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from layercheck.core import dtypes
from layercheck.graphs import output_checks
from layercheck.graphs.graph import PLUMBING, SHAPE_OPS, Graph, NodeDef, canonical, split_tensor

PLAIN = frozenset(dtypes.ALL) - frozenset(dtypes.COMPLEX)
"""The dtypes to cut at. Converters take complex tensors, lists and handles only inside a graph."""
# How v1 control flow nests. Exit leaves both the loop's frame and the branch of its Switch.
NESTING = {"Enter": 1, "Switch": 1, "Merge": -1, "Exit": -2}


@dataclass(frozen=True)
class Step:
    """One node, with the nodes before it whose outputs can't be cut at."""

    node: NodeDef
    """The node to name. For a loop that is read through a tensor list, it is the loop."""
    gives: tuple[str, ...]
    needs: frozenset[str]
    """The tensors that it takes from placeholders and from other steps."""
    members: tuple[NodeDef, ...]

    @property
    def calls(self) -> bool:
        return bool(_bodies(self.node))

    @property
    def company(self) -> list[str]:
        """The ops of its other members that do any work."""
        return sorted({member.op for member in self.members if member.name != self.node.name} - PLUMBING)

    def __str__(self) -> str:
        return f"'{self.node.name}' ({self.node.op})"


class Layout:
    def __init__(self, graph: Graph, outputs: Iterable[str], *, shapes_are_known: bool) -> None:
        self.graph = graph
        self.outputs = dict.fromkeys(map(canonical, outputs))
        self._nested = _nested_nodes(graph, graph.ancestors(self.outputs))
        # Depth first, so that a constant is computed next to its use and a branch stays in one run.
        order = _post_order(graph, self.outputs, self.inputs_of)
        used = {canonical(tensor) for node in order for tensor in self.inputs_of(node) if not tensor.startswith("^")}
        gives = {node.name: self._cut_points(node, used) for node in order}
        self._cuts = {tensor for tensors in gives.values() for tensor in tensors}
        self.steps = [self._step(node, gives[node.name]) for node in order if _is_step(node, gives[node.name])]
        self.constants = self._constant_nodes(order, shapes_are_known)
        self._takers = Counter(tensor for step in self.steps for tensor in step.needs)

    def inputs_of(self, node: NodeDef) -> list[str]:
        """Without the control inputs that only order side effects, which would tie each piece to the whole."""
        return [tensor for tensor in node.input if not tensor.startswith("^") or tensor[1:] in self._nested]

    def leaving(self, steps: Collection[Step]) -> list[str]:
        """What these steps give to the rest of the model and to its user."""
        taken = Counter(tensor for step in steps for tensor in step.needs)
        given = (tensor for step in steps for tensor in step.gives)
        return [tensor for tensor in given if tensor in self.outputs or taken[tensor] < self._takers[tensor]]

    def functions_of(self, nodes: Iterable[NodeDef]) -> list[Any]:
        """Those that the nodes call, directly or not."""
        called = {name for node in self.graph.with_called(nodes) for name in (node.op, *_bodies(node))}
        return [function for name, function in self.graph.functions.items() if name in called]

    def _cut_points(self, node: NodeDef, used: set[str]) -> tuple[str, ...]:
        can_cut = node.name not in self._nested and node.op not in ("Const", "Identity")
        ports = {f"{node.name}:{port}": dtype for port, (_, dtype) in enumerate(self.graph.ports(node))}
        return tuple(
            tensor
            for tensor, dtype in ports.items()
            if tensor in self.outputs or node.op == "Placeholder" or (can_cut and tensor in used and dtype in PLAIN)
        )

    def _step(self, node: NodeDef, gives: tuple[str, ...]) -> Step:
        def uncut_inputs(member: NodeDef) -> Iterator[str]:
            return (tensor for tensor in self.inputs_of(member) if canonical(tensor) not in self._cuts)

        members = _post_order(self.graph, [node.name], uncut_inputs)
        needs = {canonical(tensor) for member in members for tensor in self.inputs_of(member)} & self._cuts
        return Step(next(filter(_bodies, reversed(members)), node), gives, frozenset(needs), tuple(members))

    def _constant_nodes(self, order: Sequence[NodeDef], shapes_are_known: bool) -> set[str]:
        """The nodes that a converter can fold. A piece gets their values as constants, as in the whole model."""
        constants: set[str] = set()
        for node in order:
            if node.op == "Placeholder" or node.name in self._nested or output_checks.is_stateful([node]):
                continue
            sources = (split_tensor(tensor)[0] for tensor in self.inputs_of(node))
            if (shapes_are_known and node.op in SHAPE_OPS) or constants.issuperset(sources):
                constants.add(node.name)
        return constants


def _bodies(node: NodeDef) -> list[str]:
    return [body.name for each in node.attr.values() for body in (each.func, *each.list.func) if body.name]


def _is_step(node: NodeDef, gives: Sequence[str]) -> bool:
    return bool(gives) and node.op != "Placeholder"


def _nested_nodes(graph: Graph, nodes: Sequence[NodeDef]) -> set[str]:
    """The nodes inside v1 loops and conditionals, whose outputs have no single value."""
    if not any(node.op == "Switch" for node in nodes):
        return set()

    def forward_inputs(node: NodeDef) -> list[str]:
        return [tensor for tensor in node.input if graph.node_of(tensor).op != "NextIteration"]

    depth: dict[str, int] = {}
    for node in _post_order(graph, [node.name for node in nodes], forward_inputs):
        inputs = forward_inputs(node)
        closes_loop = len(inputs) < len(node.input)
        outer = max((depth[split_tensor(tensor)[0]] for tensor in inputs), default=0)
        depth[node.name] = max(0, outer + (0 if closes_loop else NESTING.get(node.op, 0)))
    return {name for name, level in depth.items() if level}


def _post_order(graph: Graph, roots: Iterable[str], inputs_of: Callable[[NodeDef], Iterable[str]]) -> list[NodeDef]:
    """Each node after its inputs. A model is far deeper than Python's stack, so this keeps its own."""
    order, seen = [], set()
    stack: list[tuple[NodeDef, Iterator[str]]] = [(None, iter(roots))]
    while stack:
        node, pending = stack[-1]
        if (tensor := next(pending, None)) is None:
            stack.pop()
            order.append(node)
        elif (source := graph.node_of(tensor)).name not in seen:
            seen.add(source.name)
            stack.append((source, iter(inputs_of(source))))
    return order[:-1]
