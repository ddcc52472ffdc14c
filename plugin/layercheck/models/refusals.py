"""Lists every op that keeps a model from converting or loading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tensorflow.python.framework.function_def_to_graph import function_def_to_graph_def

from layercheck.core.verdict import Failure, Outcome, Stage
from layercheck.graphs.graph import PLUMBING, Graph
from layercheck.models.findings import Cause, Finding, listing
from layercheck.models.pieces import Cutter
from layercheck.models.probing import Prober
from layercheck.models.steps import PLAIN, Step
from layercheck.models.trials import Trial
from layercheck.scoreboard.document import headline


class Kind(NamedTuple):
    op: str
    dtypes: str


class Refusal(NamedTuple):
    steps: Sequence[Step]
    trial: Trial
    caller: Step | None = None
    """For an op in the body of a loop or conditional."""


def is_refusal(failure: Failure) -> bool:
    return failure.outcome is Outcome.UNSUPPORTED or (failure.outcome is Outcome.ERROR and failure.stage != Stage.RUN)


def list_refusals(prober: Prober, whole: Trial) -> Finding:
    search = _Search(prober)
    search.within(prober.steps, whole)
    found: dict[Kind | int, Refusal] = {}
    for key, refusal in search.found.items():
        found |= _inside_bodies(prober, refusal) or {key: refusal}
    if not found:
        return Finding(Cause.UNLOCATED, ("The backend refuses the model, but takes each piece of it.",))
    lines = [line for key, refusal in found.items() for line in _describe(key, refusal)]
    steps = tuple(step for refusal in found.values() for step in refusal.steps)
    first = next(iter(search.found.values()))
    cause = Cause.REFUSAL if any(len(refusal.steps) == 1 for refusal in found.values()) else Cause.GROUP
    return Finding(cause, (f"The backend refuses these ops ({len(found)}):", *lines), steps, first.trial)


@dataclass
class _Search:
    """Splits whatever is refused. Once one node is refused alone, others of its op and dtypes are left out.

    Every other node is in some piece that is taken, so a refusal that depends on an attribute or a shape is found too.
    """

    prober: Prober
    found: dict[Kind | int, Refusal] = field(default_factory=dict)

    def within(self, steps: Sequence[Step], trial: Trial | None = None) -> bool:
        """Returns whether the steps hold anything that is refused."""
        graph = self.prober.cutter.layout.graph
        unknown = [step for step in steps if step.calls or _kind(graph, step) not in self.found]
        if unknown and not (trial := trial or self.prober.together(unknown)).passed and _is_stopped(trial):
            self._split(unknown, trial)
            return True
        return len(unknown) < len(steps)

    def _split(self, steps: Sequence[Step], trial: Trial) -> None:
        middle = len(steps) // 2
        if middle and self.within(steps[:middle]) | self.within(steps[middle:]):
            return
        # A group has no kind, and two loops of one kind have different bodies.
        is_typical = len(steps) == 1 and not steps[0].calls
        key = _kind(self.prober.cutter.layout.graph, steps[0]) if is_typical else hash(steps[0].gives)
        self.found[key] = Refusal(steps, trial)


def _is_stopped(trial: Trial) -> bool:
    """A piece that crashes is split as well, because it may hide a refusal."""
    return any(failure.outcome is not Outcome.MISMATCH for failure in trial.checked.verdict.failures)


def _kind(graph: Graph, step: Step) -> Kind:
    operands = [graph.dtype_of(tensor) for tensor in step.node.input if not tensor.startswith("^")]
    results = [dtype for _, dtype in graph.ports(step.node)]
    return Kind(" + ".join([step.node.op, *step.company]), ", ".join(dict.fromkeys(operands + results)))


def _inside_bodies(prober: Prober, refusal: Refusal) -> dict[Kind | int, Refusal]:
    """A body's tensors have no single value, so its pieces are only converted and loaded."""
    found: dict[Kind | int, Refusal] = {}
    layout = prober.cutter.layout
    for function in layout.functions_of(refusal.steps[0].members) if len(refusal.steps) == 1 else ():
        body, outputs = _body_of(layout.graph, function)
        cutter = Cutter(replace(refusal.trial.draft, graph=body), outputs, None, pins_shapes=False)
        search = _Search(Prober(prober.bench, cutter))
        search.within([step for step in cutter.layout.steps if _stands_alone(body, step)])
        for key, inner in search.found.items():
            # Any other error may come from the shapes that a piece of a body lacks.
            if inner.trial.checked.verdict.outcome is Outcome.UNSUPPORTED:
                found[key] = inner._replace(caller=refusal.steps[0])
    return found


def _body_of(graph: Graph, function: Any) -> tuple[Graph, list[str]]:
    shapes = function.attr["_input_shapes"].list.shape if "_input_shapes" in function.attr else None
    definition, tensors = function_def_to_graph_def(function, shapes)
    definition.library.CopyFrom(graph.definition.library)
    body = Graph(definition)
    used = [tensor for node in body.nodes.values() for tensor in node.input if not tensor.startswith("^")]
    used += [tensors[result] for result in function.ret.values()]
    return body, [each for each in used if body.dtype_of(each) in PLAIN and body.node_of(each).op not in PLUMBING]


def _stands_alone(body: Graph, step: Step) -> bool:
    return not step.calls and all(body.dtype_of(tensor) in PLAIN for tensor in step.needs)


def _describe(key: Kind | int, refusal: Refusal) -> Iterator[str]:
    if isinstance(key, Kind):
        place = f" inside {refusal.caller}" if refusal.caller else ""
        yield f"  {key.op} ({key.dtypes}), first at '{refusal.steps[0].node.name}'{place}"
    else:
        yield f"  {listing(refusal.steps)}{', only together' if len(refusal.steps) > 1 else ''}"
    yield f"    {headline(str(refusal.trial.checked.verdict.worst))}"
