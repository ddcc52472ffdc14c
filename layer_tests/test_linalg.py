"""Matrix products, inverses and determinants."""

import numpy as np

from layercheck.catalogue import COMPLEX, Data, Op, Sample, Values, catalogue

# Whether a sum of huge products overflows depends on the order of its terms, and tiny products are flushed or not.
OUT_OF_RANGE = ("huge", "tiny")

MATMUL = [
    Sample("base", a=Data([7, 3]), b=Data([3, 5])),
    Sample("transpose_a", a=Data([19, 3]), b=Data([19, 5]), transpose_a=True),
    Sample("transpose_b", a=Data([3, 19]), b=Data([37, 19], const=True), transpose_b=True),
    Sample("transpose_both", a=Data([4, 4]), b=Data([4, 4]), transpose_a=True, transpose_b=True),
    Sample("dot", a=Data([1, 67]), b=Data([67, 1])),
    Sample("outer", a=Data([5, 1]), b=Data([1, 3])),
    Sample("empty_inner", a=Data([2, 0]), b=Data([0, 3])),
    Sample("empty_result", a=Data([0, 2]), b=Data([2, 3])),
    Sample("dynamic", a=Data([2, 5], then=[3, 17]), b=Data([5, 3], then=[17, 4])),
]
BATCHED = [
    Sample("base", x=Data([2, 7, 3]), y=Data([2, 3, 5])),
    Sample("adj_x", x=Data([2, 3, 19, 4]), y=Data([2, 3, 19, 5]), adj_x=True),
    Sample("adj_y", x=Data([2, 4, 3]), y=Data([2, 5, 3]), adj_y=True, on=["float32", "complex64"]),
]
BROADCASTING = [
    Sample("broadcast", x=Data([2, 1, 4, 3]), y=Data([3, 3, 5])),
    Sample("shared_weights", x=Data([2, 3, 19]), y=Data([19, 5], const=True)),
    Sample("adj_both", x=Data([4, 4]), y=Data([2, 4, 4]), adj_x=True, adj_y=True),
    Sample("rank6", x=Data([2, 1, 2, 3, 2, 3]), y=Data([2, 1, 1, 3, 4])),
    Sample("empty_batch", x=Data([0, 2, 3]), y=Data([1, 3, 4])),
    Sample("empty_inner", x=Data([2, 2, 0]), y=Data([2, 0, 3])),
    Sample("dynamic", x=Data([2, 4, 3], then=[1, 5, 3]), y=Data([2, 3, 5], then=[3, 3, 5])),
]


def typed_product_samples(dtype):
    result = "int32" if dtype in ("int8", "uint8") else dtype
    # Ordinary results fit in 8 bits, so only the edge sets show whether the wider type is used.
    small = (-6, 7)
    yield Sample("base", x=Data([2, 7, 3], between=small), y=Data([2, 3, 5], between=small), Tout=result)
    yield Sample("adjoints", x=Data([2, 1, 3, 4]), y=Data([3, 5, 3]), Tout=result, adj_x=True, adj_y=True)
    mixed = {"x": Data([2, 7, 3]), "y": Data([2, 3, 5], dtype="int8"), "Tout": result}
    yield Sample("int8_y", **mixed, on=["uint8"], sets=["limits", "wide"])


def equation(name, text, *shapes, **how):
    return Sample(name, inputs=[Data(shape) for shape in shapes], equation=text, **how)


EINSUM = [
    equation("base", "bij,bjk->bik", [2, 7, 3], [2, 3, 5]),
    equation("heads", "bqhd,bkhd->bhqk", [2, 3, 4, 5], [2, 6, 4, 5]),
    equation("two_contracted", "abc,cbd->da", [2, 3, 4], [4, 3, 5]),
    equation("outer", "i,j->ji", [3], [5]),
    equation("dot", "i,i->", [19], [19]),
    equation("summed_out", "ij,jk->k", [2, 3], [3, 4]),
    equation("scalar_factor", ",ij->ij", [], [2, 3]),
    equation("transpose", "ijk->kij", [2, 3, 4]),
    equation("trace", "ii->", [4, 4]),
    equation("diagonal", "iji->ij", [3, 2, 3]),
    equation("to_diagonal", "i->ii", [3]),
    equation("upper_case", "aA,AB->aB", [2, 3], [3, 4]),
    equation("ellipsis", "...ij,...jk->...ik", [2, 1, 4, 3], [1, 3, 3, 5]),
    equation("ellipsis_ranks", "...ij,...jk->...ik", [2, 1, 4, 3], [3, 3, 5]),
    equation("empty_inner", "ij,jk->ik", [2, 0], [0, 3]),
    Sample("dynamic", inputs=[Data([2, 5], then=[3, 17]), Data([5, 3], then=[17, 3])], equation="ij,jk->ik"),
]


def invertible(*shape, dtype="float32"):
    """Well-conditioned matrices, with their large entries off the diagonal so that elimination must pivot."""
    rng = np.random.default_rng(0)
    noise = rng.uniform(-1, 1, shape) + (1j * rng.uniform(-1, 1, shape) if dtype in COMPLEX else 0)
    return noise + (shape[-1] + 1) * np.roll(np.eye(shape[-1]), 1, axis=0)


def square(name, *more, **options):
    def samples(dtype):
        yield Sample("base", input=Values(invertible(2, 3, 3, dtype=dtype)))
        yield Sample("scaled", input=Values(invertible(3, 3), small=invertible(3, 3) / 32, large=invertible(3, 3) * 8))
        yield Sample("zero_pivot", input=Values([[0, 2], [4, 1]], negative=[[0, -2], [-4, 0]]))
        yield Sample("one_by_one", input=Values([[[-4]], [[0.5]]]))
        yield Sample("rank4", input=Values(invertible(2, 1, 5, 5)))
        yield Sample("empty_batch", input=Data([0, 2, 2]))
        yield Sample("empty_matrix", input=Data([2, 0, 0]))
        yield Sample("dynamic", input=Values(invertible(2, 3, 3), reshaped=invertible(3, 4, 4)))
        yield from more

    return Op(name, samples, **options)


test_op = catalogue(
    Op("MatMul", MATMUL, without=OUT_OF_RANGE),
    Op("BatchMatMul", BATCHED, without=OUT_OF_RANGE, dtypes=["float32", "float64", "float16", "int32", "complex64"]),
    Op("BatchMatMulV2", BATCHED + BROADCASTING, without=OUT_OF_RANGE),
    Op("BatchMatMulV3", typed_product_samples, without=OUT_OF_RANGE),
    Op("Einsum", EINSUM, without=OUT_OF_RANGE),
    square("MatrixInverse", Sample("adjoint", input=Values(invertible(2, 3, 3)), adjoint=True)),
    square("MatrixDeterminant", Sample("singular", input=Values([[[1, 2], [2, 4]], [[1, 2], [3, 4]]]))),
)
