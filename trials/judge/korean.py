"""Korean joins particles and endings to a word. They are stripped one by one, from the right.

A noun that ends like a particle loses that syllable in all of its forms, so they still agree.
"""

_AFTER_CONSONANT = {"은", "을", "이", "과", "으로", "이랑"}
_AFTER_VOWEL = {"는", "를", "가", "와", "로"}
_AFTER_EITHER = {
    *("의", "에", "에서", "에게", "한테", "께서", "도", "만", "들", "부터", "까지", "처럼", "보다"),
    *("마다", "조차", "마저", "밖에", "습니다", "입니다", "었", "았", "겠"),
}
# Too many words end in these by chance for them to leave a single syllable.
_ENDINGS = {
    *"랑란라나야든뿐님께써서적인일임예였다요죠네고며면지게기자어아여던데려",  # one syllable each
    *"습읍입까니으음는로하해했합한할함되돼됐됩된될됨",
    *("니다", "니까", "시다", "세요", "도록"),
}
_SUFFIXES = _AFTER_CONSONANT | _AFTER_VOWEL | _AFTER_EITHER | _ENDINGS
_LONGEST = max(map(len, _SUFFIXES))
_FINALS, _RIEUL = 28, 8  # a syllable's code is (initial and vowel) * 28 + final consonant


def stem(word: str) -> str:
    # Alone, a particle belongs to the foreign word before it, as in "API를".
    if word in _AFTER_CONSONANT | _AFTER_VOWEL | _AFTER_EITHER:
        return ""
    while size := next((n for n in range(_LONGEST, 0, -1) if _is_suffix(word[:-n], word[-n:])), 0):
        word = word[:-size]
    return word


def _is_suffix(rest: str, suffix: str) -> bool:
    if not rest or suffix not in _SUFFIXES:
        return False
    final = (ord(rest[-1]) - ord("가")) % _FINALS
    if len(rest) > 1 or suffix in _AFTER_EITHER:
        return True
    # The form of the particle must agree: 별을 is 별 with 을, but 마을 is one word.
    if final:
        return suffix in _AFTER_CONSONANT or (suffix, final) == ("로", _RIEUL)
    return suffix in _AFTER_VOWEL
