"""Recurrent cells, and connectionist temporal classification (CTC)."""

import numpy as np
import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

BATCH, FEATURES, UNITS, STEPS = 2, 3, 5, 4
# Whether a sum of huge products overflows depends on the order of its terms.
OPEN_FOR_CELLS = ("huge",)
ALL_LSTM_PORTS = range(7)
CELL_AND_HIDDEN = (1, 6)


def with_ports(name, default):
    """Some converters refuse a graph that uses a port which only training needs, so each sample names its ports."""

    def build(ports=default, **arguments):
        outputs = getattr(tf.raw_ops, name)(**arguments)
        return [outputs[port] for port in ports]

    return build


def weights(*shape, const=True):
    return Data(shape, between=(-0.7, 0.7), const=const, edges=False)


def state(batch=BATCH, then=None):
    return Data([batch, UNITS], between=(-1, 1), edges=False, then=then)


def lstm(name, x, previous=None, *, const=True, **more):
    parameters = {"w": weights(FEATURES + UNITS, 4 * UNITS, const=const), "b": weights(4 * UNITS, const=const)}
    peepholes = {gate: weights(UNITS, const=const) for gate in ("wci", "wcf", "wco")}
    previous = previous or state()
    return Sample(name, x=x, cs_prev=previous, h_prev=previous, **parameters, **peepholes, flips=False, **more)


def lstm_samples(*steps, **shared):
    x = Data([*steps, BATCH, FEATURES])
    reshaped = Data([*steps, BATCH, FEATURES], then=[*steps, 3, FEATURES])
    return [
        lstm("base", x, cell_clip=-1.0, **shared),
        lstm("all_ports", x, cell_clip=-1.0, ports=ALL_LSTM_PORTS, **shared),
        lstm("fed_weights", x, const=False, cell_clip=-1.0, **shared),
        lstm("forget_bias", x, forget_bias=-0.5, cell_clip=-1.0, **shared),
        lstm("cell_clip", x, cell_clip=0.25, **shared),
        lstm("peephole", x, use_peephole=True, cell_clip=-1.0, **shared),
        lstm("dynamic", reshaped, state(then=[3, UNITS]), cell_clip=-1.0, **shared),
    ]


def gru(name, x, previous, *, const=True, **more):
    gates = {"w_ru": weights(FEATURES + UNITS, 2 * UNITS, const=const), "b_ru": weights(2 * UNITS, const=const)}
    candidate = {"w_c": weights(FEATURES + UNITS, UNITS, const=const), "b_c": weights(UNITS, const=const)}
    return Sample(name, x=x, h_prev=previous, **gates, **candidate, flips=False, **more)


GRU = [
    gru("base", Data([BATCH, FEATURES]), state()),
    gru("all_ports", Data([BATCH, FEATURES]), state(), ports=range(4)),
    gru("fed_weights", Data([1, FEATURES]), state(1), const=False),
    gru("dynamic", Data([BATCH, FEATURES], then=[3, FEATURES]), state(then=[3, UNITS])),
]


def labelled(name, labels, *, logits=None, lengths=(7, 5), **more):
    """`labels` has a list of classes for each item of the batch. Class 4 is the blank."""
    places = [[item, step] for item, row in enumerate(labels) for step in range(len(row))]
    return Sample(
        name,
        inputs=logits or Data([7, len(labels), 5]),
        labels_indices=Values(places, dtype="int64", const=True),
        labels_values=Values(np.concatenate(labels), dtype="int32", const=True),
        sequence_length=Values(lengths, dtype="int32"),
        **more,
    )


DISTINCT = [[0, 3, 1], [2, 1]]
REPEATED = [[1, 1, 2], [3, 3]]
CTC_LOSS = [
    labelled("base", DISTINCT),
    labelled("both_ports", DISTINCT, ports=(0, 1)),
    labelled("repeated", REPEATED),
    labelled("collapse_repeated", REPEATED, preprocess_collapse_repeated=True),
    labelled("unmerged", REPEATED, ctc_merge_repeated=False),
    labelled("no_room_for_blanks", DISTINCT, lengths=(3, 2)),
    labelled("labels_too_long", DISTINCT, lengths=(2, 5), ignore_longer_outputs_than_inputs=True),
    labelled("large_logits", DISTINCT, logits=Data([7, 2, 5], between=(100, 110))),
    labelled("dynamic", DISTINCT, logits=Data([7, 2, 5], then=[9, 2, 5])),
]


def spelling(*rows):
    """Time-major logits whose best classes are these rows. Class 3 is the last."""
    return np.eye(4)[np.transpose(rows)] * 2 - 0.5


def decoded(name, logits=None, **more):
    logits = logits or Values(spelling([0, 0, 3, 0, 1, 1], [2, 3, 3, 1, 1, 0]), blanks=spelling([3] * 6, [3] * 6))
    lengths = Values([6, 5], dtype="int32", short=[1, 4], one_empty=[0, 6])
    return Sample(name, inputs=logits, sequence_length=lengths, **more)


DECODER = [
    decoded("base", merge_repeated=True),
    decoded("unmerged", merge_repeated=False),
    decoded("all_ports", Data([6, 2, 4]), merge_repeated=True, ports=range(4)),
    decoded("first_is_blank", merge_repeated=True, blank_index=0),
    decoded("negative_blank", merge_repeated=True, blank_index=-2),
    decoded("ties", Data([6, 2, 19]), merge_repeated=True, sets=["ties", "zeros"]),
    decoded("dynamic", Data([6, 2, 4], then=[9, 2, 4]), merge_repeated=True),
]
EVERY_STEP = Values(STEPS, dtype="int64", const=True)
# TensorFlow zeroes the cell and hidden states of the steps that it leaves out.
FEWER_STEPS = lstm(
    "fewer_steps", Data([STEPS, BATCH, FEATURES]), cell_clip=-1.0, seq_len_max=Values(2, dtype="int64", const=True)
)

test_op = catalogue(
    Op(
        "BlockLSTM",
        [*lstm_samples(STEPS, seq_len_max=EVERY_STEP), FEWER_STEPS],
        build=with_ports("BlockLSTM", CELL_AND_HIDDEN),
        without=OPEN_FOR_CELLS,
    ),
    Op("LSTMBlockCell", lstm_samples(), build=with_ports("LSTMBlockCell", CELL_AND_HIDDEN), without=OPEN_FOR_CELLS),
    Op("GRUBlockCell", GRU, build=with_ports("GRUBlockCell", [3]), without=OPEN_FOR_CELLS),
    # TensorFlow takes the softmax before its logarithm, so logits far apart give it an infinite loss.
    Op("CTCLoss", CTC_LOSS, build=with_ports("CTCLoss", [0]), without=["nan", "inf", "neg_inf", "huge"]),
    Op("CTCGreedyDecoder", DECODER, build=with_ports("CTCGreedyDecoder", range(3))),
)
