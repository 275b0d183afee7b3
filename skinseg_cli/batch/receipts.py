"""Reading an output's tag. A video holds its own; a table or a set of pictures has a hidden receipt beside it."""

import zlib
from pathlib import Path

import msgspec

from skinseg_cli.batch.fingerprint import MAKER, digest
from skinseg_cli.batch.listing import output_files
from skinseg_cli.media.read.maker_tag import read_tag


class Receipt(msgspec.Struct):
    tag: str  # with the format's version
    files: int
    digest: str


def needs_receipt(output: Path) -> bool:
    return output.suffix.lower() not in {".mp4", ".mkv", ".mov"}


def receipt_path(output: Path) -> Path:
    return output.with_name(f".skinseg-{zlib.crc32(bytes(Path(output.name))):08x}.json")


def receipt_for(folder: Path, names: list[str], tag: str) -> bytes:
    return msgspec.json.encode(Receipt(tag, len(names), digest(folder / name for name in sorted(names))))


def is_ours(path: Path) -> bool:
    """Whether any run of ours wrote this file."""
    return (read_tag(path) or "").split(" ")[0] == MAKER


def is_finished(output: Path, tag: str) -> bool:
    if not needs_receipt(output):
        return read_tag(output) == tag
    receipt = _read_receipt(output, tag)
    return receipt is not None and receipt.digest == digest(sorted(output_files(output), key=str))


def is_incomplete(output: Path, tag: str) -> bool:
    """Whether this is the right sequence with pictures missing, as a kill among its many renames leaves it."""
    receipt = _read_receipt(output, tag)
    return receipt is not None and len(output_files(output)) < receipt.files


def _read_receipt(output: Path, tag: str) -> Receipt | None:
    try:
        receipt = msgspec.json.decode(receipt_path(output).read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None
    return receipt if receipt.tag == tag else None
