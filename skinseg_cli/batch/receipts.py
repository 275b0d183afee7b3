"""Reading an output's tag. A video holds its own; a table or a set of pictures has a hidden receipt beside it."""

import json  # unlike msgspec's, it can hold a file name that is not UTF-8
import os
import zlib
from pathlib import Path

import msgspec

from skinseg_cli.batch.fingerprint import ANY_TAG, file_digest, supersedes
from skinseg_cli.media.read.maker_tag import read_tag


class Receipt(msgspec.Struct):
    """It answers only for the files that its run wrote, whatever else lies under a sequence's name."""

    tag: str
    digests: dict[str, str]  # by the file's name


def needs_receipt(output: Path) -> bool:
    return output.suffix.lower() not in {".mp4", ".mkv", ".mov"}


def receipt_path(output: Path) -> Path:
    return output.with_name(f".skinseg-{zlib.crc32(os.fsencode(output.name)):08x}.json")


def write_receipt(output: Path, names: list[str], tag: str) -> None:
    receipt = Receipt(tag, {name: file_digest(output.with_name(name)) for name in names})
    receipt_path(output).write_text(json.dumps(msgspec.to_builtins(receipt)), encoding="ascii")


def is_ours(path: Path) -> bool:
    """Whether any run of ours wrote this video or picture."""
    return ANY_TAG.fullmatch(read_tag(path) or "") is not None


def is_finished(output: Path, tag: str) -> bool:
    receipt = _receipt(output)
    return receipt.tag == tag and _missing_files(output, receipt) == 0


def is_replaceable(output: Path, tag: str) -> bool:
    """Even without --force: the right sequence with pictures missing, as a kill leaves it, or one now corrected."""
    receipt = _receipt(output)
    if receipt.tag == tag:
        return bool(_missing_files(output, receipt))
    return supersedes(tag, receipt.tag) and _missing_files(output, receipt) is not None


def _receipt(output: Path) -> Receipt:
    """A file that holds its own tag lists no others. The tag is empty if there is none."""
    if not needs_receipt(output):
        return Receipt(read_tag(output) or "", {})
    try:
        return msgspec.convert(json.loads(receipt_path(output).read_bytes()), Receipt)
    except (OSError, ValueError):
        return Receipt("", {})


def _missing_files(output: Path, receipt: Receipt) -> int | None:
    """How many of the receipt's files are gone, or None if one was changed. It reads them all."""
    present = [name for name in receipt.digests if os.path.lexists(output.parent / name)]
    if any(file_digest(output.parent / name) != receipt.digests[name] for name in present):
        return None
    return len(receipt.digests) - len(present)
