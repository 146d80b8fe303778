"""Stemming for hiragana, in which Japanese writes its grammar and also some words."""

import re

PARTICLE = "(?:から|まで|より|など|という|[のはがをにへともでや])"
_GRAMMAR = (
    "(?:について|として|ください|ましょう|でしょう|ました|ません|でした|ます|です|だった|している|してい"
    "|します|しまし|される|された|できる|でき|する|した|して|ている|ある|あり|いる|なる|なり|ない|たい"
    f"|こと|もの|ため|よう|これ|それ|この|その|たち|だけ|けど|{PARTICLE}|[だねよかなし])"
)
_ONLY_GRAMMAR = re.compile(f"{_GRAMMAR}*+")
_SHORTEST = 3
_WITHIN = re.compile(f"^(.{{{_SHORTEST},}}?){_GRAMMAR}*+$")
_AFTER_PARTICLES = re.compile(f"^(?:{PARTICLE}(?=.{{{_SHORTEST}}}))*")


def stem(hiragana: str) -> str:
    """The word in a run of hiragana, without the grammar on either side, if there is one."""
    found = None if _ONLY_GRAMMAR.fullmatch(hiragana) else _WITHIN.match(hiragana)
    return _AFTER_PARTICLES.sub("", found[1]) if found else ""
