"""Korean joins particles and endings to a word. They are peeled off one by one, from the right.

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
    *(
        "랑",
        "란",
        "라",
        "나",
        "야",
        "든",
        "뿐",
        "님",
        "께",
        "써",
        "서",
        "적",
        "인",
        "일",
        "임",
        "예",
        "였",
    ),
    *(
        "다",
        "요",
        "죠",
        "네",
        "고",
        "며",
        "면",
        "지",
        "게",
        "기",
        "자",
        "어",
        "아",
        "여",
        "던",
        "데",
        "려",
    ),
    *("니다", "니까", "시다", "세요", "도록", "습", "읍", "입", "까", "니", "으", "음", "는", "로"),
    *("하", "해", "했", "합", "한", "할", "함", "되", "돼", "됐", "됩", "된", "될", "됨"),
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
