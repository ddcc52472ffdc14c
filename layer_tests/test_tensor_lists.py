"""TensorList and TensorArray ops, each in a small graph that begins and ends with plain tensors."""

from functools import partial

import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

raw = tf.raw_ops
NUMBERS = ("float32", "int32", "int64")
i32 = partial(Values, dtype="int32")


def row_shape(x):
    return [-1 if size is None else size for size in x.shape[1:]] or tf.constant([], tf.int32)


def as_list(x):
    return raw.TensorListFromTensor(tensor=x, element_shape=row_shape(x))


def stacked(handle, x, **attrs):
    return raw.TensorListStack(input_handle=handle, element_shape=row_shape(x), element_dtype=x.dtype, **attrs)


def round_trip(x, **attrs):
    return tf.expand_dims(stacked(as_list(x), x, **attrs), 0)


def get_item(x, index):
    return raw.TensorListGetItem(
        input_handle=as_list(x), index=index, element_shape=row_shape(x), element_dtype=x.dtype
    )


def set_item(x, index, item, **attrs):
    return stacked(raw.TensorListSetItem(input_handle=as_list(x), index=index, item=item, **attrs), x)


def reserve(x, size, index):
    """The items that are never set read as zeros."""
    handle = raw.TensorListReserve(element_shape=row_shape(x), num_elements=size, element_dtype=x.dtype)
    return stacked(raw.TensorListSetItem(input_handle=handle, index=index, item=x[1]), x)


def push_on_empty(x, limit=-1):
    handle = raw.EmptyTensorList(element_shape=row_shape(x), max_num_elements=limit, element_dtype=x.dtype)
    for row in (2, 0):
        handle = raw.TensorListPushBack(input_handle=handle, tensor=x[row])
    return stacked(handle, x)


def push(x, item):
    return stacked(raw.TensorListPushBack(input_handle=as_list(x), tensor=item), x)


def resize(x, size):
    return stacked(raw.TensorListResize(input_handle=as_list(x), size=size), x)


def length(x):
    return raw.TensorListLength(input_handle=as_list(x))


def concat(x, port=0):
    no_dims = tf.constant([], tf.int64)
    return raw.TensorListConcatV2(
        input_handle=as_list(x), element_shape=row_shape(x), leading_dims=no_dims, element_dtype=x.dtype
    )[port]


def running_sums(x):
    """The form of an RNN, which converters look for: a loop that reads one list and fills another."""
    rows, count = as_list(x), tf.shape(x)[0]
    sums = raw.TensorListReserve(element_shape=row_shape(x), num_elements=count, element_dtype=x.dtype)

    def step(i, total, sums):
        total += raw.TensorListGetItem(input_handle=rows, index=i, element_shape=row_shape(x), element_dtype=x.dtype)
        return i + 1, total, raw.TensorListSetItem(input_handle=sums, index=i, item=total)

    start = (0, tf.ones(x.shape[1:], x.dtype), sums)
    return stacked(tf.while_loop(lambda i, *_: i < count, step, start)[2], x)


def scattered(x, indices, size=4, **attrs):
    handle, flow = raw.TensorArrayV3(size=size, dtype=x.dtype, element_shape=x.shape[1:], **attrs)
    return handle, raw.TensorArrayScatterV3(handle=handle, indices=indices, value=x, flow_in=flow)


def array_gather(x, indices=(0, 1, 2, 3), picks=(0, 1, 2, 3), **attrs):
    handle, flow = scattered(x, indices, **attrs)
    return raw.TensorArrayGatherV3(handle=handle, indices=picks, flow_in=flow, dtype=x.dtype, element_shape=x.shape[1:])


def array_read(x, index):
    handle, flow = scattered(x, [0, 1, 2, 3])
    return raw.TensorArrayReadV3(handle=handle, index=index, flow_in=flow, dtype=x.dtype)


def array_write(x, index, size=3, **attrs):
    handle, flow = raw.TensorArrayV3(size=size, dtype=x.dtype, element_shape=x.shape, **attrs)
    flow = raw.TensorArrayWriteV3(handle=handle, index=index, value=x, flow_in=flow)
    return raw.TensorArrayGatherV3(handle=handle, indices=[0, 1, 2], flow_in=flow, dtype=x.dtype, element_shape=x.shape)


def array_size(x, size, **attrs):
    handle, flow = scattered(x, [0, 1, 2, 3], size, **attrs)
    return raw.TensorArraySizeV3(handle=handle, flow_in=flow)


def array_concat(x, port=0):
    handle, flow = scattered(x, [0, 1, 2, 3])
    return raw.TensorArrayConcatV3(handle=handle, flow_in=flow, dtype=x.dtype)[port]


def array_close(x):
    handle, flow = scattered(x, [0, 1, 2, 3])
    row = raw.TensorArrayReadV3(handle=handle, index=2, flow_in=flow, dtype=x.dtype)
    with tf.control_dependencies([row]):
        closed = raw.TensorArrayCloseV3(handle=handle)
    with tf.control_dependencies([closed]):
        return tf.identity(row)


def entry(name, graph, *samples, dtypes=NUMBERS):
    """A sample may bring a `graph` of its own."""
    return Op(name, samples, build=lambda graph=graph, **given: graph(**given), dtypes=dtypes, timeout=5)


ROWS, ROW, BLOCKS = Data([4, 3]), Data([3]), Data([4, 2, 3])
INDEX = i32(2, first=0, last=3)
BASE = Sample("base", x=ROWS)
SCALARS, NO_ROWS = Sample("scalars", x=Data([4])), Sample("empty", x=Data([0, 3]))
DYNAMIC = Sample("dynamic", x=Data([4, 3], then=[2, 3]))
IN_LOOP = Sample("in_loop", graph=running_sums, x=ROWS, on=NUMBERS)
CONCATS = [Sample("base", x=BLOCKS), Sample("lengths", x=BLOCKS, port=1), Sample("vectors", x=ROWS)]
READS = [Sample("base", x=ROWS, index=INDEX), Sample("scalars", x=Values([1, 2, 3, 4]), index=INDEX)]
SHUFFLE = i32([2, 0, 3, 1], backwards=[3, 2, 1, 0])

test_op = catalogue(
    entry("TensorListFromTensor", round_trip, BASE, SCALARS, NO_ROWS, DYNAMIC, dtypes=(*NUMBERS, "float64", "bool")),
    entry(
        "TensorListStack",
        round_trip,
        Sample("base", x=BLOCKS, num_elements=4),
        Sample("empty_items", x=Data([4, 0])),
        Sample("dynamic_items", x=Data([4, 3], then=[4, 5])),
        Sample("dynamic_loop", graph=running_sums, x=Data([4, 3], then=[2, 3])),
        Sample("idle_loop", graph=running_sums, x=Data([4, 3], then=[0, 3])),
    ),
    entry("TensorListGetItem", get_item, *READS, IN_LOOP),
    entry(
        "TensorListSetItem",
        set_item,
        Sample("base", x=ROWS, index=INDEX, item=ROW),
        Sample("growing", x=ROWS, index=i32(4, gap=6), item=ROW, resize_if_index_out_of_bounds=True),
        IN_LOOP,
    ),
    entry(
        "TensorListReserve",
        reserve,
        Sample("base", x=ROWS, size=i32(4, const=True), index=INDEX),
        Sample("sizes", x=ROWS, size=i32(3, one=1, more=6), index=0),
        IN_LOOP,
    ),
    entry("EmptyTensorList", push_on_empty, BASE, SCALARS, Sample("limited", x=ROWS, limit=5)),
    entry("TensorListPushBack", push, Sample("base", x=ROWS, item=ROW), Sample("first", x=Data([0, 3]), item=ROW)),
    entry(
        "TensorListResize",
        resize,
        Sample("base", x=ROWS, size=i32(2, longer=6, same=4, zero=0)),
        Sample("longer", x=ROWS, size=6),
    ),
    entry("TensorListLength", length, BASE, NO_ROWS, DYNAMIC, dtypes=["float32"]),
    entry("TensorListConcatV2", concat, *CONCATS, Sample("dynamic", x=Data([4, 2, 3], then=[2, 2, 3]))),
    entry(
        "TensorArrayV3",
        array_gather,
        Sample("base", x=ROWS, picks=(3, 0, 2)),
        Sample("dynamic_size", x=ROWS, picks=(3, 0), size=0, dynamic_size=True),
        Sample("identical_shapes", x=ROWS, picks=(3, 0), identical_element_shapes=True),
    ),
    entry(
        "TensorArrayScatterV3",
        array_gather,
        Sample("base", x=ROWS, indices=SHUFFLE),
        Sample("partly", x=Data([2, 3]), indices=i32([3, 1])),
    ),
    entry(
        "TensorArrayGatherV3",
        array_gather,
        Sample("base", x=ROWS, picks=SHUFFLE),
        Sample("repeated", x=ROWS, picks=i32([1, 1, 3]), clear_after_read=False),
        Sample("no_indices", x=ROWS, picks=i32([])),
    ),
    entry("TensorArrayReadV3", array_read, *READS),
    entry(
        "TensorArrayWriteV3",
        array_write,
        Sample("base", x=ROW, index=i32(1, first=0, last=2)),
        Sample("growing", x=ROW, index=i32(2), size=1, dynamic_size=True),
    ),
    entry(
        "TensorArraySizeV3",
        array_size,
        Sample("base", x=Data([4, 3], edges=False), size=i32(4, const=True)),
        Sample("roomy", x=ROWS, size=i32(6, more=9)),
        Sample("grown", x=ROWS, size=1, dynamic_size=True),
        dtypes=["float32"],
    ),
    entry("TensorArrayConcatV3", array_concat, *CONCATS),
    entry("TensorArrayCloseV3", array_close, BASE, dtypes=["float32"]),
)
