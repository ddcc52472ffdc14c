"""A stand-in for OpenVINO's harness that spends time where it does. It is a yardstick, not a way to test.

Per case: convert and save, read the IR with a new Core to learn the inputs, infer in a new process with another new
Core, and load the graph into TensorFlow twice, once to find its outputs and once to run it.
"""

import multiprocessing
import os

import numpy as np
import openvino
import tensorflow as tf


def _infer(ir, inputs, pipe):
    core = openvino.Core()
    request = core.compile_model(core.read_model(ir), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()
    pipe.send([(port.names, value) for port, value in request.infer(inputs).items()])


def _infer_in_child(ir, inputs):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_infer, args=(ir, inputs, theirs))
    process.start()
    try:
        assert ours.poll(60)
        return ours.recv()
    finally:
        process.kill()
        process.join()


def _imported(path):
    graph = tf.Graph()
    with open(path, "rb") as stream, graph.as_default():
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(stream.read()), name="")
    return graph


class CommonTFLayerTest:
    def _test(self, model, ref_net, ie_device, precision, ir_version, temp_dir):
        source, ir = tf.io.write_graph(model, temp_dir, "model.pb", as_text=False), os.path.join(temp_dir, "model.xml")
        openvino.save_model(openvino.convert_model(source), ir, compress_to_fp16=False)
        shapes = {port.any_name: list(port.shape) for port in openvino.Core().read_model(ir).inputs}
        inputs = self._prepare_input(shapes)
        results = _infer_in_child(ir, inputs)
        operations = [each for each in _imported(source).get_operations() if each.type not in ("Const", "NoOp")]
        wanted = [each.outputs[0].name for each in operations if not any(port.consumers() for port in each.outputs)]
        with tf.compat.v1.Session(graph=_imported(source)) as session:
            expected = session.run({name: name for name in wanted}, inputs)
        for names, value in results:
            assert np.allclose(value, expected[min(names & expected.keys())], 1e-4, 1e-4)
