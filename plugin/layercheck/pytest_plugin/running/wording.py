"""What a failed check tells its user."""

from collections.abc import Iterator, Sequence

from layercheck.core.signature import Bound
from layercheck.core.verdict import Failure, Size
from layercheck.known.assessment import Known, describe_place
from layercheck.known.entry import ApplicableEntry

FAILURES_SHOWN = 6


def listing(failures: Sequence[Failure]) -> str:
    lines = [str(failure) for failure in failures[:FAILURES_SHOWN]]
    if len(failures) > FAILURES_SHOWN:
        lines.append(f"... and {len(failures) - FAILURES_SHOWN} more")
    return "\n".join(lines)


def describe_failures(unexpected: Sequence[Failure], known: Known, unmet: Sequence[ApplicableEntry]) -> str:
    check = unexpected[0].check
    others = (
        f"It is known to fail in another way: {describe_place(each)}"
        for each in unmet
        if check in (each.scope.checks or [check]) and not any(map(each.is_about, unexpected))
    )
    hints = list(dict.fromkeys([*_outgrown(unexpected, known), *others]))
    return "\n".join([listing(unexpected), *hints[:FAILURES_SHOWN]])


def _outgrown(unexpected: Sequence[Failure], known: Known) -> Iterator[str]:
    for failure in unexpected:
        for each in known.outgrown(failure):
            assert failure.size is not None
            yield f"It is more wrong than is known ({_excess(each.bound_for(failure), failure.size)}): {each.origin}"


def _excess(bound: Bound, size: Size) -> str:
    if size.answer != bound.answer:
        return f"the answer is {size.answer or 'another one'}, and was {bound.answer or 'another one'}"
    if bound.max_error is not None and size.error > bound.max_error:
        return f"an error of {size.error:.2g}, where {bound.max_error:.2g} is allowed"
    return f"a share of {size.share:.2g} of the elements, where {bound.max_share:.2g} is allowed"
