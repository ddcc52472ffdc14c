"""Variables and lookup tables. Each graph writes before it reads, so that no input set depends on an earlier one."""

from functools import partial

import tensorflow as tf

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

raw = tf.raw_ops
NUMBERS = ("float32", "int32", "int64")
i32, i64, text = (partial(Values, dtype=dtype) for dtype in ("int32", "int64", "string"))


def after(effect, op, **arguments):
    with tf.control_dependencies([effect]):
        return op(**arguments)


def reference(x, kind=raw.VariableV2):
    return kind(shape=x.shape, dtype=x.dtype)


def assign(x, kind=raw.VariableV2, **attrs):
    return tf.expand_dims(raw.Assign(ref=reference(x, kind), value=x, **attrs), 0)


def update_reference(op, x, delta, **attrs):
    return tf.identity(op(ref=raw.Assign(ref=reference(x), value=x), value=delta, **attrs))


def resource(x, name="variable"):
    handle = raw.VarHandleOp(dtype=x.dtype, shape=x.shape, shared_name=name)
    return handle, raw.AssignVariableOp(resource=handle, value=x)


def read(x):
    handle, written = resource(x)
    return tf.expand_dims(after(written, raw.ReadVariableOp, resource=handle, dtype=x.dtype), 0)


def read_two(x, delta):
    (first, one), (second, other) = resource(x, "first"), resource(delta, "second")
    with tf.control_dependencies([one, other]):
        return [raw.ReadVariableOp(resource=handle, dtype=x.dtype) for handle in (second, first)]


def update_resource(op, x, delta):
    handle, written = resource(x)
    updated = after(written, op, resource=handle, value=delta)
    return after(updated, raw.ReadVariableOp, resource=handle, dtype=x.dtype)


def gather(x, indices, **attrs):
    handle, written = resource(x)
    return after(written, raw.ResourceGather, resource=handle, indices=indices, dtype=x.dtype, **attrs)


def reference_is_set(x, written):
    variable = reference(x)
    effect = raw.Assign(ref=variable, value=x) if written else x
    return tf.where(after(effect, raw.IsVariableInitialized, ref=variable), x + 1, x - 1)


def resource_is_set(x, written):
    handle, write = resource(x)
    return tf.where(after(write if written else x, raw.VarIsInitializedOp, resource=handle), x + 1, x - 1)


def variable_op(name, build, samples, dtypes=NUMBERS):
    return Op(name, samples, build=build, dtypes=dtypes, rtol=2e-7)


STORE = [Sample("base", x=Data([4, 3]))]
SHAPES = [Sample("scalar", x=Values(2.5)), Sample("empty", x=Data([0, 3]))]
DYNAMIC = Sample("dynamic", x=Data([2, 3], then=[5, 3]))
UPDATE = [Sample("base", x=Data([4, 3]), delta=Data([4, 3])), Sample("scalar", x=Values(2.5), delta=Values(-4))]
LOCKED = Sample("locking", x=Data([3]), delta=Data([3]), use_locking=True)
PROBES = [Sample("base", x=Data([3], edges=False), written=True), Sample("unwritten", x=Data([3]), written=False)]
GATHERS = [
    Sample("base", x=Data([4, 3]), indices=i32([2, 0, 1], repeated=[1, 1, 1], boundary=[3, 0, 3])),
    Sample("int64_indices", x=Data([4, 3]), indices=i64([[2, 0], [3, 3]])),
    Sample("scalar_index", x=Data([4, 3]), indices=i32(2)),
    Sample("no_indices", x=Data([4, 3]), indices=i32([])),
    Sample("batch_dims", x=Data([2, 4, 3]), indices=i32([[2, 0], [3, 1]]), batch_dims=1),
]


class Table:
    """A table that is filled by one of the first or second generation of ops."""

    def __init__(self, kind, fill, keys, values):
        self.version = "V2" if kind.endswith("V2") else ""
        self.handle = getattr(raw, kind)(key_dtype=keys.dtype, value_dtype=values.dtype)
        self.filled = self.op(fill)(keys=keys, values=values)

    def op(self, name):
        return partial(getattr(raw, f"LookupTable{name}{self.version}"), table_handle=self.handle)


def find(kind, fill, keys, values, query, default):
    table = Table(kind, fill, keys, values)
    return after(table.filled, table.op("Find"), keys=query, default_value=default)


def overwrite(kind, keys, values, query, default):
    table = Table(kind, "Import", keys, values)
    inserted = after(table.filled, table.op("Insert"), keys=keys[:2], values=values[2:])
    return after(inserted, table.op("Find"), keys=query, default_value=default)


def size(kind, keys, values, offset):
    table = Table(kind, "Import", keys, values)
    return after(table.filled, table.op("Size")) + offset


def lookup(name, keys, query, dtype="int64", **how):
    stored = {"keys": Values(keys, dtype=dtype, const=True), "values": Values([10, 20, -30, 40], const=True)}
    return Sample(name, **{**stored, "query": query, "default": Values(-1, const=True), "flips": False, **how})


KEYS = [7, 0, -3, 12]
QUERY = i64([[12, 7, 5], [-3, 0, 7]], missing=[[1, 2, 3], [4, 5, -1]])
LOOKUP = lookup("base", KEYS, QUERY)
LOOKUPS = [
    LOOKUP,
    lookup("int32_keys", KEYS, i32([12, 5, -3]), "int32"),
    lookup("string_keys", ["a", "", "naïve", "A"], text(["A", "b", "", "naïve", "a "]), "string", on=["int64"]),
    lookup("keys_past32", [1, 2**32 + 1, -(2**40), 5], i64([2**32 + 1, 1, 2**32 + 5, -(2**40)]), on=["int64"]),
    lookup("values_past32", KEYS, QUERY, values=Values([2**40, 1, -(2**33), 2**53 + 1], const=True), on=["int64"]),
    lookup("scalar", KEYS, i64(12, missing=4), on=["int64"]),
    lookup("empty", KEYS, i64([]), on=["int64"]),
    lookup("dynamic", KEYS, i64([12, 5], longer=[0, 7, 7, 1, -3]), on=["int64"]),
    lookup("fed_default", KEYS, QUERY, default=Values(-1, other=9), on=["int64"]),
]
FED_VALUES = lookup("fed_values", KEYS, QUERY, values=Data([4], between=(1, 9)), on=["int64"])
SIZES = [Sample("base", keys=i64(KEYS, const=True), values=Values([1, 2, 3, 4], const=True), offset=i64(10))]


def table_ops(version):
    fixed, mutable = f"HashTable{version}", f"MutableHashTable{version}"
    entry = partial(Op, dtypes=["int64"])
    return [
        entry(fixed, [LOOKUP], build=partial(find, fixed, "Import"), dtypes=NUMBERS),
        entry(mutable, [LOOKUP, FED_VALUES], build=partial(find, mutable, "Insert")),
        entry(f"LookupTableFind{version}", LOOKUPS, build=partial(find, fixed, "Import"), dtypes=["int32", "int64"]),
        entry(f"LookupTableImport{version}", [LOOKUP, FED_VALUES], build=partial(find, mutable, "Import")),
        entry(f"LookupTableInsert{version}", [LOOKUP], build=partial(overwrite, mutable)),
        entry(f"LookupTableSize{version}", SIZES, build=partial(size, fixed)),
    ]


test_op = catalogue(
    variable_op("Variable", partial(assign, kind=raw.Variable), STORE),
    variable_op("VariableV2", assign, [*STORE, *SHAPES]),
    variable_op("Assign", assign, [*STORE, Sample("unchecked", x=Data([3]), validate_shape=False, use_locking=False)]),
    variable_op("AssignAdd", partial(update_reference, raw.AssignAdd), [*UPDATE, LOCKED]),
    variable_op("AssignSub", partial(update_reference, raw.AssignSub), [*UPDATE, LOCKED]),
    variable_op("IsVariableInitialized", reference_is_set, PROBES, ["float32"]),
    variable_op("VarHandleOp", read_two, UPDATE[:1]),
    variable_op("ReadVariableOp", read, [*STORE, *SHAPES, DYNAMIC], (*NUMBERS, "float64", "bool")),
    variable_op("AssignVariableOp", partial(update_resource, raw.AssignVariableOp), UPDATE),
    variable_op("AssignAddVariableOp", partial(update_resource, raw.AssignAddVariableOp), UPDATE),
    variable_op("AssignSubVariableOp", partial(update_resource, raw.AssignSubVariableOp), UPDATE),
    variable_op("ResourceGather", gather, GATHERS),
    variable_op("VarIsInitializedOp", resource_is_set, PROBES, ["float32"]),
    *table_ops(""),
    *table_ops("V2"),
)
