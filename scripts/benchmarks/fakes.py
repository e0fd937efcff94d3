"""Fills in the templates of tests/cli/gate/credentials.txt, so that no credential is in the tree."""

import random
import re
import string
import uuid
import zlib
from pathlib import Path

TEMPLATES = Path(__file__).resolve().parents[2] / "tests/cli/gate/credentials.txt"
B62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
ALPHABETS = {
    "digit": string.digits,
    "hex": string.hexdigits[:16],
    "HEX": B62[:16],
    "letter": string.ascii_letters,
    "B32": string.ascii_uppercase + "234567",
    "BECH": "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
    "b36": string.digits + string.ascii_lowercase,
    "b62": B62,
    "b64": B62 + "+/",
    "url": B62 + "_-",
}


def credentials(seed: int) -> dict[str, str]:
    """A sample of each type, by the name of its rule."""
    chance = random.Random(seed)
    lines = [line for line in TEMPLATES.read_text().splitlines() if not line.startswith("#")]
    pairs = (line.split(" ", 1) for line in lines)
    return {rule: fill(template, chance) for rule, template in pairs}


def fill(template: str, chance: random.Random) -> str:
    text = ""
    for index, piece in enumerate(re.split(r"\{(.*?)\}", template)):
        name, _, argument = piece.partition(":")
        if index % 2 == 0:
            text += piece
        elif name == "sum":
            text += checksum(argument, text)
        elif name == "uuid":
            text += str(uuid.UUID(bytes=chance.randbytes(16), version=4))
        elif name == "newline":
            text += "\n"
        else:
            text += "".join(chance.choices(ALPHABETS[name], k=int(argument)))
    return text


def checksum(kind: str, token: str) -> str:
    whole, body = zlib.crc32(token.encode()), zlib.crc32(token[4:].encode())
    match kind:
        case "github":
            return digits(body, "b62", 6)
        case "gitlab":
            return digits(whole, "b36", 7)
        case "grafana":
            return "_" + whole.to_bytes(4, "little").hex()
        case _:
            return digits(bech32_residue(token) ^ 1, "BECH", 6)


def digits(number: int, alphabet: str, width: int) -> str:
    letters = ALPHABETS[alphabet]
    places = reversed(range(width))
    return "".join(letters[number // len(letters) ** place % len(letters)] for place in places)


def bech32_residue(token: str) -> int:
    label, _, data = token.rpartition("1")
    codes = label.lower().encode()
    values = [*(code >> 5 for code in codes), 0, *(code & 31 for code in codes)]
    state = 1
    for value in [*values, *map(ALPHABETS["BECH"].index, data), 0, 0, 0, 0, 0, 0]:
        top, state = state >> 25, (state & 0x1FFFFFF) << 5 ^ value
        for bit, term in enumerate([0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3]):
            state ^= term * (top >> bit & 1)
    return state
