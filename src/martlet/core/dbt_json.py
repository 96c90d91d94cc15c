"""Decodes the JSON that dbt writes."""

import json

import msgspec

DECODE_ERRORS = (ValueError, RecursionError, msgspec.MsgspecError)


def decode_dbt_json[T](content: bytes | bytearray, kind: type[T]) -> T:
    """NaN and Infinity become text. It raises one of `DECODE_ERRORS`."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        return msgspec.json.decode(content, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # dbt writes with Python's json, which lets NaN, Infinity and half surrogates through.
        text = json.dumps(json.loads(content, parse_constant=str), ensure_ascii=False)
        return msgspec.json.decode(text.encode(errors="replace"), type=kind, strict=False)
