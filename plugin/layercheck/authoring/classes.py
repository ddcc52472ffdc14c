"""The base classes of tests in the style of OpenVINO's layer tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from layercheck.authoring.inputs_info import InputsInfo
from layercheck.core import dtypes
from layercheck.core.case import DEFAULT_TIMEOUT, ORDINARY
from layercheck.core.compare import compare
from layercheck.core.inputs import concrete_shape, default_values
from layercheck.core.judge import OwnComparison
from layercheck.core.model import Tensors, TensorSpec
from layercheck.core.tolerance import DEFAULT_RTOL, FP16_PATH_RTOL, Accuracy, Tolerance
from layercheck.core.verdict import BrokenTestError
from layercheck.graphs import edits, tracing
from layercheck.graphs.cases import Draft
from layercheck.graphs.graph import Graph

if TYPE_CHECKING:
    from layercheck.authoring.check_runner import CheckRunner


@dataclass(frozen=True)
class _Subject:
    graph: Graph
    inputs: Mapping[str, TensorSpec]
    """Placeholders by the names that the test knows."""
    outputs: Mapping[str, str] | None = None


class CommonLayerTest:
    """Tests keep their own state on `self` under plain names, so ours is kept under mangled ones."""

    ir_version = 11
    use_new_frontend = True
    use_legacy_frontend = False
    use_old_api = False
    tflite = False

    def _bind_layer_test(self, runner: "CheckRunner") -> None:
        self.__runner = runner

    def _prepare_input(self, inputs_info: Any, *args: Any) -> Any:
        """Returns a value for each input. The default draws seeded values that suit each input's dtype."""
        rng = np.random.default_rng()
        return {
            name: default_values(rng, spec.dtype, concrete_shape(inputs_info[name]))
            for name, spec in self.__inputs.items()
            if name in inputs_info and spec.dtype in dtypes.ALL
        }

    def compare_ie_results_with_framework(
        self, infer_res: Tensors, framework_res: Tensors, framework_eps: float
    ) -> bool:
        """Override it to replace the comparison of values. This one is there for overrides to call."""
        tolerance = Tolerance(framework_eps, framework_eps)
        return all(
            name in infer_res and not compare(np.asarray(expected), np.asarray(infer_res[name]), tolerance).problem
            for name, expected in framework_res.items()
        )

    def _test(
        self,
        framework_model: Any,
        ref_net: object = None,
        ie_device: str | None = None,
        precision: str | None = None,
        ir_version: int | None = None,
        temp_dir: str | None = None,
        infer_timeout: float | None = DEFAULT_TIMEOUT,
        **kwargs: Any,
    ) -> None:
        """Checks a GraphDef, a tf.Graph or a Keras model on the test's backend."""
        __tracebackhide__ = True
        target = self.__runner.target_for(ie_device, precision)
        names, shapes = kwargs.get("input_names"), kwargs.get("input_shapes")
        if tracing.is_keras_model(framework_model):
            subject = _keras_subject(framework_model, names, shapes, kwargs.get("output_names"))
        else:
            subject = _graph_subject(framework_model, names, shapes)
        feeds = self.__feeds(subject.inputs, kwargs.get("kwargs_to_prepare_input"))
        eps = kwargs.get("custom_eps")
        draft = Draft(
            subject.graph, {ORDINARY: feeds}, subject.outputs, Accuracy(eps), timeout=infer_timeout or DEFAULT_TIMEOUT
        )
        self.__runner.check(draft, self.__own_comparison(eps, target.precision), target)

    def __feeds(self, inputs: Mapping[str, TensorSpec], extra: object) -> dict[str, Any]:
        __tracebackhide__ = True
        self.__inputs = inputs
        info = InputsInfo.of((name, spec.shape) for name, spec in inputs.items())
        shapes = dict(info)
        prepared = self._prepare_input(info, *([extra] if extra else []))
        if not isinstance(prepared, Mapping):
            raise BrokenTestError(f"_prepare_input must return a dict, not {type(prepared).__name__}")
        given = InputsInfo(prepared)
        # An input that still has its own shape is one that the test never filled.
        filled = [name for name in inputs if name in given and given[name] is not shapes[name]]
        return {inputs[name].name: given[name] for name in filled}

    def __own_comparison(self, eps: float | None, precision: str) -> OwnComparison | None:
        hook = self.compare_ie_results_with_framework
        if getattr(hook, "__func__", None) is CommonLayerTest.compare_ie_results_with_framework:
            return None
        default = FP16_PATH_RTOL if precision == "FP16" else DEFAULT_RTOL
        return lambda actual, expected: bool(
            hook(
                infer_res=InputsInfo(actual),
                framework_res=InputsInfo(expected),
                framework_eps=default if eps is None else eps,
            )
        )


class CommonTFLayerTest(CommonLayerTest):
    """For tests that build a graph."""


class CommonTF2LayerTest(CommonLayerTest):
    """For tests that build a Keras model."""


def _graph_subject(model: Any, names: Sequence[str] | None, shapes: Sequence[Any] | None) -> _Subject:
    definition = tracing.graph_def_of(model)
    if not hasattr(definition, "node"):
        raise BrokenTestError(f"_test needs a GraphDef, a tf.Graph or a Keras model, not {type(model).__name__}")
    graph = Graph(definition)
    inputs = _arrange({f"{spec.name}:0": spec for spec in graph.placeholders}, names, shapes)
    if shapes and list(inputs.values()) != graph.placeholders:
        graph = edits.with_shapes(graph, inputs.values())
    return _Subject(graph, inputs)


def _keras_subject(
    model: Any, names: Sequence[str] | None, shapes: Sequence[Any] | None, output_names: Sequence[str] | None
) -> _Subject:
    declared = tracing.keras_inputs(model)
    inputs = _arrange({spec.name: spec for spec in declared}, names, shapes)
    traced = tracing.trace(tracing.keras_function(model), [inputs[spec.name] for spec in declared])
    placeholders = dict(zip((spec.name for spec in declared), traced.inputs, strict=True))
    labels = tracing.keras_output_names(model, len(traced.outputs))
    outputs = dict(zip(labels, traced.outputs, strict=True))
    if output_names and set(output_names) == outputs.keys():
        outputs = {label: outputs[label] for label in output_names}
    elif output_names and len(set(output_names)) == len(outputs):
        outputs = dict(zip(output_names, traced.outputs, strict=True))
    renamed = {name: TensorSpec(placeholders[name], spec.dtype, spec.shape) for name, spec in inputs.items()}
    return _Subject(traced.graph, renamed, outputs)


def _arrange(
    inputs: Mapping[str, TensorSpec], names: Sequence[str] | None, shapes: Sequence[Any] | None
) -> dict[str, TensorSpec]:
    """Puts the named inputs first, and fills their unknown sizes from `shapes`.

    Tests pass `**params`, so these keywords may be their own and mean something else. What doesn't fit is ignored.
    """
    spelling = InputsInfo({name: name for name in inputs})
    named = [spelling[name] for name in names if name in spelling] if isinstance(names, list | tuple) else []
    arranged = {name: inputs[name] for name in (*named, *inputs)}
    for name, shape in zip(list(arranged), shapes if isinstance(shapes, list | tuple) else (), strict=False):
        arranged[name] = _pin(arranged[name], shape)
    return arranged


def _pin(spec: TensorSpec, shape: Any) -> TensorSpec:
    if not isinstance(shape, list | tuple) or not all(isinstance(size, int | np.integer | None) for size in shape):
        return spec
    sizes = tuple(None if size is None or size < 0 else int(size) for size in shape)
    declared = sizes if spec.shape is None else spec.shape
    # Keras tests give an Input's shape, which leaves out the batch.
    if len(sizes) == len(declared) - 1:
        sizes = (None, *sizes)
    if len(sizes) != len(declared):
        return spec
    return TensorSpec(
        spec.name, spec.dtype, tuple(new if old is None else old for old, new in zip(declared, sizes, strict=True))
    )
