"""Conditionals, loops and calls, in their functional form and as Switch and Merge."""

from functools import partial, wraps

import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

NUMBERS = ("float32", "int32", "int64")
i32, flag = (partial(Values, dtype=dtype) for dtype in ("int32", "bool"))


def graph_op(name, samples, graphs=lambda graph: graph, dtypes=NUMBERS, **options):
    """Each sample names its own `graph`, which `graphs` may turn into another form."""
    return Op(name, samples, build=lambda graph, **given: graphs(graph)(**given), dtypes=dtypes, timeout=5, **options)


def stateful(graph):
    """Python picks If or While only for a body with side effects, so rebuild the stateless op as its twin."""

    def build(**given):
        outputs = [result.op.inputs[0] for result in tf.nest.flatten(graph(**given))]
        op = outputs[0].op
        if op.type == "StatelessIf":
            attrs = {name: op.get_attr(name) for name in ("Tout", "then_branch", "else_branch", "output_shapes")}
            twin = partial(tf.raw_ops.If, cond=op.inputs[0], input=op.inputs[1:])
        else:
            attrs = {name: op.get_attr(name) for name in ("cond", "body", "output_shapes")}
            twin = partial(tf.raw_ops.While, input=list(op.inputs))
        results = twin(**attrs)
        return [results[output.value_index] for output in outputs]

    return build


def lowered(graph):
    """Builds with TensorFlow 1's Switch, Merge and loop frames."""

    @wraps(graph)
    def build(**given):
        tf.compat.v1.disable_control_flow_v2()
        try:
            return graph(**given)
        finally:
            tf.compat.v1.enable_control_flow_v2()

    return build


def branch(pred, x, y):
    return tf.cond(pred, lambda: tf.identity(x), lambda: tf.identity(y))


def branch_on_sign(x, y):
    return tf.cond(x > 0, lambda: (y + y, x - 1), lambda: (y - 7, x * 3))


def nested_branch(outer, inner, x):
    return tf.cond(outer, lambda: tf.cond(inner, lambda: x + 1, lambda: x * 3), lambda: x - 5)


def constant_branch(pred):
    return tf.cond(pred, lambda: tf.constant([1.5, 2.5]), lambda: tf.constant([-3.0, 4.0]))


def guarded_gather(index, x):
    """The branch that isn't taken would fail."""
    return tf.cond(index < 3, lambda: tf.gather(x, index), lambda: x[0] - 1)


def accumulate(n, x, step):
    return tf.while_loop(lambda i, _: i < n, lambda i, total: (i + 1, total + step), (0, x))


def capped(n, x):
    return tf.while_loop(lambda i, _: i < n, lambda i, value: (i + 1, value * 2), (0, x), maximum_iterations=3)


def swap(n, x, y):
    return tf.while_loop(lambda i, *_: i < n, lambda i, a, b: (i + 1, b, a), (0, x, y))


def nested_loop(n, x):
    def row(i, total):
        return i + 1, tf.while_loop(lambda j, _: j <= i, lambda j, value: (j + 1, value + x), (0, total))[1]

    return tf.while_loop(lambda i, _: i < n, row, (0, x * 2))


def grow(n, x):
    shapes = (tf.TensorShape([]), tf.TensorShape([None]))
    return tf.while_loop(lambda i, _: i < n, lambda i, row: (i + 1, tf.concat([row, x], 0)), (0, x + 1), shapes)


def collatz(x):
    def step(count, value):
        return count + 1, tf.cond(tf.equal(value % 2, 0), lambda: value // 2, lambda: value * 3 + 1)

    return tf.while_loop(lambda _, value: value > 1, step, (0, x))


def until(name, goes_on, step, x, dtype, **how):
    """A loop whose end depends on the arithmetic inside. It gives the count of steps and the last value."""

    def graph(x):
        return tf.while_loop(lambda _, value: goes_on(value), lambda count, value: (count + 1, step(value)), (0, x))

    return Sample(name, graph=graph, x=x, on=[dtype], **how)


BRANCH = Sample("base", graph=branch, pred=flag(False, taken=True), x=Data([4, 3]), y=Data([4, 3]))
ON_SIGN = Sample("on_sign", graph=branch_on_sign, x=Values(2, negative=-4, zero=0), y=Data([5]), on=NUMBERS)
TWO_FLAGS = {"outer": flag(True, outer_false=False), "inner": flag(True, inner_false=False)}
BRANCHES = [
    BRANCH,
    ON_SIGN,
    Sample("nested", graph=nested_branch, **TWO_FLAGS, x=Data([5])),
    Sample("constants", graph=constant_branch, pred=flag(True, untaken=False)),
    Sample("two_shapes", graph=branch, pred=flag(True, untaken=False), x=Data([2, 3]), y=Data([4, 3])),
    Sample("empty", graph=branch, pred=flag(True, untaken=False), x=Data([0, 3]), y=Data([0, 3])),
    Sample("guarded", graph=guarded_gather, index=i32(2, outside=7), x=Data([3, 2])),
    Sample("dynamic", graph=branch, pred=flag(False), x=Data([2, 3], then=[5, 3]), y=Data([2, 3], then=[5, 3])),
    Sample("wide_test", graph=branch_on_sign, x=Values(2, far=2**32, below=1 - 2**32), y=Data([2]), on=["int64"]),
]
TRIPS = i32(3, never=0, once=1, negative=-2)
LOOP = Sample("base", graph=accumulate, n=TRIPS, x=Data([2, 3]), step=Data([2, 3], edges=False, between=(1, 4)))
SWAP = Sample("swap", graph=swap, n=i32(3, never=0, twice=2), x=Data([5]), y=Data([5]))
NESTED = Sample("nested", graph=nested_loop, n=TRIPS, x=Data([3]))
GROW = Sample("growing", graph=grow, n=TRIPS, x=Data([2]))
HALVE = until("halve", lambda x: x > 1, lambda x: x / 2, Values(37.0, never=0.5), "float32")
LOOPS = [
    LOOP,
    SWAP,
    NESTED,
    GROW,
    HALVE,
    Sample("capped", graph=capped, n=i32(2, reached=9, never=0), x=Data([3])),
    Sample("empty", graph=accumulate, n=TRIPS, x=Data([0, 3]), step=Data([0, 3])),
    Sample("dynamic", graph=accumulate, n=i32(3), x=Data([2, 3], then=[5, 3]), step=Data([3])),
    Sample("collatz", graph=collatz, x=Values(6, never=1, long=27), on=["int32"]),
]
ARITHMETIC_LOOPS = [
    until("halve_nan", lambda x: x > 1, lambda x: x / 2, Values(3.0, nan=float("nan")), "float32"),
    until("triple_past32", lambda x: x < 2**36, lambda x: x * 3, Values(2), "int64"),
    until("stride_past32", lambda x: x > 0, lambda x: x - 2**32, Values(2**34 + 5), "int64"),
    until("shrink", lambda x: x > 0, lambda x: x // 7, Values(1000, past31=2**45 + 3), "int64"),
    until("count_past24", lambda x: x < 2**24 + 5, lambda x: x + 1, Values(2**24 - 2), "int32"),
    # Floor division takes a negative number to -1, and truncation takes it to 0.
    until("floor_to_minus_one", lambda x: tf.not_equal(x, -1), lambda x: x // 4, Values(-37), "int32"),
    until("floor_below", lambda x: x < -1, lambda x: x // 2, Values(-64, odd=-37), "int64"),
    until("remainder", lambda x: x % 5 < 4, lambda x: x + 1, Values(1, negative=-8), "int32"),
]


def call(op):
    def build(x, y):
        function = tf.function(lambda a, b: (b * 2, a + b), autograph=False).get_concrete_function(x, y)
        return op(args=[x, y], Tout=[x.dtype] * 2, f=function)

    samples = [
        Sample("base", x=Data([4, 3]), y=Data([4, 3], edges=False, between=(1, 4))),
        Sample("empty", x=Data([0, 3]), y=Data([0, 3])),
        Sample("dynamic", x=Data([2, 3], then=[5, 3]), y=Data([3])),
    ]
    return {"samples": samples, "build": build, "dtypes": NUMBERS, "rtol": 2e-7}


def switch_and_merge(pred, x):
    untaken, taken = tf.raw_ops.Switch(data=x, pred=pred)
    return tf.raw_ops.Merge(inputs=[untaken * 2, taken + 1])


def merged_value(pred, x):
    return switch_and_merge(pred, x).output


def after(effect):
    def build(x):
        with tf.control_dependencies([effect(x)]):
            return x + 1

    return build


EITHER = {"pred": flag(True, untaken=False), "x": Data([5])}
SMALL = [Sample("base", x=Data([2, 3], edges=False))]
TO_BOOL = [
    Sample("base", input=Values(3, zero=0, one=1)),
    Sample("fraction", input=Values(0.25, negative=-1, nan=float("nan"), minus_zero=-0.0)),
    Sample("past32", input=Values(2**32, zero=0), on=["int64"]),
    # Any tensor but a scalar is true unless it is empty.
    Sample("vector", input=Values([0, 0])),
    Sample("empty", input=Data([2, 0])),
    Sample("dynamic", input=Data([2, 3], then=[0, 3])),
]

test_op = catalogue(
    graph_op("StatelessIf", BRANCHES, dtypes=(*NUMBERS, "float64", "bool")),
    graph_op("If", BRANCHES[:3], stateful),
    graph_op("StatelessWhile", [*LOOPS, *ARITHMETIC_LOOPS], dtypes=(*NUMBERS, "float64")),
    graph_op("While", [LOOP, SWAP, HALVE, *ARITHMETIC_LOOPS[-2:]], stateful),
    graph_op("Switch", BRANCHES[:5], lowered),
    graph_op(
        "Merge", [Sample("base", graph=merged_value, **EITHER), Sample("index", graph=switch_and_merge, **EITHER)]
    ),
    graph_op("Enter", [LOOP, NESTED], lowered),
    graph_op("Exit", [SWAP, GROW], lowered, dtypes=["float32"]),
    graph_op("NextIteration", [LOOP, GROW], lowered, dtypes=["float32"]),
    graph_op("LoopCond", [HALVE, ARITHMETIC_LOOPS[-2]], lowered),
    Op("PartitionedCall", **call(tf.raw_ops.PartitionedCall)),
    Op("StatefulPartitionedCall", **call(tf.raw_ops.StatefulPartitionedCall)),
    Op("ToBool", TO_BOOL, dtypes=(*NUMBERS, "uint8", "bool")),
    Op("Assert", SMALL, build=after(lambda x: tf.raw_ops.Assert(condition=x[0, 0] < 99, data=[x])), dtypes=NUMBERS),
    Op("NoOp", SMALL, build=after(lambda x: tf.no_op()), dtypes=NUMBERS),
)
