"""Makes bundles from small graphs."""

import numpy as np
import tensorflow as tf

from layercheck.bundles.packing import pack
from layercheck.bundles.store import BundleStore
from layercheck.core.target import Target
from layercheck.graphs.cases import Draft, build_case
from layercheck.graphs.graph import Graph
from layercheck.pipeline.runner import check

RAMP = np.float32([[0.3, -1.7, 2.2], [1.1, 0.6, -0.4]])


def case_of(function, *values, name="x", precision="FP32", shape=..., **options):
    """One input set per value. A name such as `fault__zeros` tells the faulty backend what to do."""
    with tf.Graph().as_default() as graph:
        function(tf.compat.v1.placeholder(values[0].dtype, values[0].shape if shape is ... else shape, name))
    input_sets = {f"set{index}": {name: value} for index, value in enumerate(values)}
    return build_case("a case", Draft(Graph(graph.as_graph_def()), input_sets, **options), precision)


def files_of(case, workers):
    return pack(check(case, workers["faulty"]), Target("faulty"), 7, workers["faulty"])


def bundle_of(case, workers, folder):
    return BundleStore(folder).save(case.name, files_of(case, workers))
