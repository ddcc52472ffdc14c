"""Resizing, cropping, colour and box suppression."""

from functools import partial
from math import inf

import numpy as np

from layercheck.catalogue import Data, Op, Sample, Values, catalogue

i32, f32 = (partial(Values, dtype=dtype) for dtype in ("int32", "float32"))
# Interpolation turns a NaN, an infinity or a huge value times a weight of about zero into anything.
pixels = partial(Data, between=(-20, 100), where=lambda value: abs(float(value)) <= 255)
CORNERS, CENTRES = {"align_corners": True}, {"half_pixel_centers": True}


def resize(name, modes, image=pixels, **options):
    def sample(label, shape, size, **how):
        return Sample(label, images=image(shape), size=size, **how)

    samples = [sample("base", [2, 4, 5, 3], [8, 7], **next(iter(modes.values())))]
    for mode, attrs in modes.items():
        samples += [
            sample(f"{mode}_up", [1, 3, 5, 2], [7, 13], **attrs),
            sample(f"{mode}_down", [1, 9, 7, 2], [4, 3], **attrs),
            # Here the new pixels fall exactly on old ones, or exactly between two.
            sample(f"{mode}_halves", [1, 4, 3, 1], [2, 5] if attrs == CORNERS else [2, 6], **attrs),
            sample(f"{mode}_to_one", [1, 4, 5, 2], [1, 1], **attrs),
        ]
    samples += [
        sample("from_one", [2, 1, 1, 3], [3, 2]),
        sample("no_images", [0, 3, 4, 2], [5, 6]),
        Sample("dynamic", images=image([1, 3, 4, 2], then=[2, 5, 3, 2]), size=[6, 7]),
    ]
    return Op(name, samples, **options)


MODES = {"centres": CENTRES, "legacy": {}, "corners": CORNERS}
INSIDE = [[0.1, 0.2, 0.8, 0.9], [0.3, 0.05, 0.6, 0.55]]
BOXES = f32(
    INSIDE,
    whole=[[0, 0, 1, 1]] * 2,
    flipped=[[0.8, 0.9, 0.1, 0.2], [0.3, 0.55, 0.6, 0.05]],
    point=[[0.3, 0.3, 0.3, 0.3], [1, 1, 1, 1]],
    overhanging=[[-0.3, -0.2, 0.7, 1.3], [0.4, 0.3, 1.6, 1.2]],
    outside=[[2, 2, 3, 3], [-3, -3, -2, -2]],
    far=[[-3e4, -2e4, 1e4, 5e4], [0.1, 0.2, 6e4, 6e4]],
)


def crop(name, **changes):
    given = {"image": pixels([2, 5, 6, 3]), "boxes": BOXES, "box_ind": i32([1, 0]), "crop_size": [3, 4]}
    return Sample(name, **{**given, **changes})


CROPS = [
    crop("base", boxes=f32(INSIDE)),
    crop("boxes"),
    crop("nearest", method="nearest"),
    crop("extrapolation", extrapolation_value=-7.5),
    # A runtime may take a crop of the image's own size for a copy.
    crop("same_size", crop_size=[5, 6]),
    crop("one_pixel", crop_size=[1, 1]),
    crop(
        "huge_boxes",
        boxes=f32([[-1e10, -1e10, 1e10, 1e10], [-4e8, 0, 4e8, 1]]),
        crop_size=[2, 2],
        extrapolation_value=-2.5,
    ),
    crop("same_image", boxes=f32(INSIDE), box_ind=i32([1, 1])),
    crop("no_boxes", boxes=f32(np.zeros((0, 4))), box_ind=i32([])),
    crop("dynamic", boxes=f32(INSIDE, more=INSIDE * 2), box_ind=i32([1, 0], more=[0, 0, 1, 1])),
]
GREYS_AND_PRIMARIES = [[0, 0, 0], [1, 1, 1], [0.5, 0.5, 0.5], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1]]


def colour(name, any_rank=False, **parameters):
    """TensorFlow defines colours between 0 and 1 only, so the edge sets stay out."""
    image = partial(Data, between=(0, 1), edges=False)
    plain = {key: Values(value.sets["ordinary"], dtype=value.dtype) for key, value in parameters.items()}
    samples = [
        Sample("base", images=image([2, 4, 5, 3]), **parameters),
        Sample("pure", images=Values([[GREYS_AND_PRIMARIES]]), **parameters),
        Sample("rank3", images=image([4, 5, 3]), **plain),
        Sample("rank5", images=image([2, 1, 3, 2, 3]), **plain),
        Sample("empty", images=image([0, 2, 2, 3]), **plain),
        Sample("dynamic", images=image([1, 2, 3, 3], then=[2, 4, 1, 3]), **plain),
    ]
    pixel = [Sample("pixel", images=Values([0.7, 0.4, 0.9]))] if any_rank else []
    return Op(name, samples + pixel)


SIX = np.array([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 2, 1, 3], [0, 2.1, 1, 3.1], [4, 4, 5, 5], [7, 7, 8, 9]])
SCORES = [0.6, 0.9, 0.8, 0.3, 0.5, 0.7]
APART = [[0, 0, 1, 1], [4, 4, 5, 5]]


def suppression(name, *more, **attrs):
    """`attrs` are those of the op's arguments that not every version has."""

    def sample(label, boxes=SIX, scores=SCORES, **changes):
        given = {"boxes": boxes, "scores": scores}
        given = {key: value if isinstance(value, Values) else Values(value) for key, value in given.items()}
        return Sample(label, **{**given, "max_output_size": 3, "iou_threshold": 0.5, **attrs, **changes})

    samples = [
        sample("base", Values(SIX, flipped=SIX[:, [2, 3, 0, 1]], negative=SIX - 20)),
        sample("room_to_spare", max_output_size=9),
        sample("tied_scores", scores=[0.5] * 6),
        sample("negative_scores", scores=np.subtract(SCORES, 2), **({"score_threshold": -inf} if attrs else {})),
        sample("at_iou_threshold", [[0, 0, 1, 2], [0, 0, 1, 1], APART[1]], [0.8, 0.9, 0.1], max_output_size=2),
        sample("zero_iou_threshold", iou_threshold=0.0),
        sample("no_area", [[1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 2, 2]], [0.8, 0.9, 0.7]),
        sample("none_wanted", max_output_size=0),
        sample("no_boxes", np.zeros((0, 4)), []),
        sample("dynamic", Values(SIX, fewer=SIX[1:5]), Values(SCORES, fewer=SCORES[1:5])),
    ]
    if attrs:
        samples.append(sample("at_score_threshold", APART, [0.5, 0.75], score_threshold=0.5, max_output_size=2))
        samples.append(sample("all_below", score_threshold=0.95))
    return Op(name, samples + [sample(label, **changes) for label, changes in more])


def combined(name, **changes):
    scores = np.stack([SCORES, np.subtract(SCORES[::-1], 0.05)], -1)
    given = {"boxes": Values(SIX[None, :, None] / 8), "scores": Values([scores]), "iou_threshold": 0.5}
    limits = {"max_output_size_per_class": 3, "max_total_size": 4, "score_threshold": 0.1}
    return Sample(name, **{**given, **limits, **changes})


PADDED = ("padded", {"pad_to_max_output_size": True, "max_output_size": 6})
COMBINED = [
    combined("base"),
    combined("unclipped", clip_boxes=False),
    combined("room_to_spare", max_total_size=9),
    combined("pad_per_class", max_total_size=9, pad_per_class=True),
    combined("boxes_per_class", boxes=Values([np.stack([SIX, SIX[::-1]], 1) / 8])),
    combined(
        "batch",
        boxes=Values(np.stack([SIX, SIX[::-1]])[:, :, None] / 8),
        scores=Values(np.reshape(SCORES * 2, (2, 6, 1))),
    ),
    combined("all_below", score_threshold=0.95),
]

test_op = catalogue(
    resize("ResizeBilinear", MODES),
    resize("ResizeNearestNeighbor", MODES, image=Data),
    # TensorFlow takes its cubic weights from a table of 1024 steps.
    resize("ResizeBicubic", MODES, image=partial(pixels, between=(50, 100), edges=False), rtol=2e-3),
    resize("ResizeArea", {"legacy": {}, "corners": CORNERS}, dtypes=("float32", "float64", "int32", "uint8")),
    Op("CropAndResize", CROPS),
    colour("AdjustContrastv2", contrast_factor=f32(1.7, flat=0, negative=-0.5)),
    colour("AdjustHue", delta=f32(0.2, backwards=-0.35, full_turn=1, none=0)),
    colour("AdjustSaturation", scale=f32(0.6, grey=0, clipped=5)),
    colour("RGBToHSV", any_rank=True),
    colour("HSVToRGB", any_rank=True),
    suppression("NonMaxSuppression"),
    suppression("NonMaxSuppressionV2"),
    suppression("NonMaxSuppressionV3", score_threshold=0.0),
    suppression("NonMaxSuppressionV4", PADDED, score_threshold=0.0),
    suppression(
        "NonMaxSuppressionV5",
        PADDED,
        ("soft", {"soft_nms_sigma": 0.5, "max_output_size": 6, "iou_threshold": 1.0}),
        ("soft_with_threshold", {"soft_nms_sigma": 0.5, "max_output_size": 6}),
        score_threshold=0.0,
        soft_nms_sigma=0.0,
    ),
    Op("CombinedNonMaxSuppression", COMBINED),
)
