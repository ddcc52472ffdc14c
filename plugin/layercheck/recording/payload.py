"""What a layer test sends to the recorder. It rides on the test's report, so it crosses xdist with no shared disk."""

import msgspec

from layercheck.known.observation import Observation
from layercheck.recording.agreement import WrongAnswer
from layercheck.results.records import CaseResult, NoVerdict


class PackedBundle(msgspec.Struct):
    files: dict[str, bytes] = {}
    problem: str | None = None


class Payload(msgspec.Struct):
    records: list[CaseResult | NoVerdict]
    notes: list[str] = []
    bundles: dict[str, PackedBundle] = {}
    """By result id, as are the wrong answers."""
    wrong_answers: dict[str, WrongAnswer] = {}
    observation: Observation | None = None


decode_payload = msgspec.msgpack.Decoder(Payload).decode
