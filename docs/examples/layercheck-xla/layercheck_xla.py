"""TensorFlow's XLA compiler as a layercheck backend."""

from layercheck.core.model import Converted


class Xla:
    requires = ("tensorflow",)

    def start(self):
        import tensorflow

        self.tf = tensorflow

    def devices(self):
        return ["CPU"]

    def convert(self, model, folder):
        if model.precision != "FP32":
            raise NotImplementedError("XLA has no half-precision path")
        # XLA compiles a graph when it first runs, so there is nothing to convert and no shape to report.
        path = folder / "model.pb"
        path.write_bytes(model.graph)
        return Converted(path, shapes={})

    def load(self, model, converted, device):
        tf = self.tf
        graph = tf.compat.v1.GraphDef.FromString(converted.path.read_bytes())
        outputs = [spec.name for spec in model.outputs]

        @tf.function(jit_compile=True)
        def compiled(feeds):
            return tf.import_graph_def(graph, input_map=feeds, return_elements=[f"{name}:0" for name in outputs])

        def run(feeds):
            results = compiled({f"{name}:0": tf.constant(value) for name, value in feeds.items()})
            return {name: result.numpy() for name, result in zip(outputs, results, strict=True)}

        return run

    def lacks_support(self, message):
        return "NotImplementedError" in message or "unsupported op" in message.lower()
