import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trials.judge.tokenizer import stem_words, tokenize

# Nouns that end in a consonant, and those that end in a vowel, take different particles.
CLOSED, OPEN = ["별빛", "마을", "빵", "등불", "바람꽃"], ["고양이", "축제", "사과", "배", "바다"]
EITHER = ["에", "에서는", "의", "도", "들이", "부터", "처럼", "에게도", "입니다"]
SCRIPTS = st.text(st.characters(codec="utf-8")) | st.text("aé1 _별빛을의星灯祭のはをもふカーก.")


def terms(text):
    return [term for term in stem_words(tokenize(text)) if term]


@given(SCRIPTS, SCRIPTS)
def test_the_words_of_two_lines_are_those_of_each(one, other):
    assert tokenize(f"{one}\n{other}") == tokenize(one) + tokenize(other)


@given(SCRIPTS)
def test_any_text_gives_short_terms_without_spaces(text):
    assert all(len(term) <= 40 and term.split() == [term] for term in terms(text))


@given(SCRIPTS)
def test_composed_and_decomposed_text_read_alike(text):
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)


@given(st.text(st.characters(codec="ascii")))
def test_ascii_reads_the_same_beside_another_script(text):
    assert tokenize(f"{text} 별") == [*tokenize(text), "별"]


@given(
    st.tuples(st.sampled_from(CLOSED), st.sampled_from(["은", "을", "이", "과", *EITHER]))
    | st.tuples(st.sampled_from(OPEN), st.sampled_from(["는", "를", "가", "와", "로", *EITHER]))
)
def test_a_korean_noun_is_one_term_whatever_its_particle(pair):
    noun, particle = pair
    assert terms(noun + particle) == terms(noun) != []


def test_korean_words_that_only_end_like_a_particle_stay_apart():
    assert terms("마을 마음 사과 사이 사랑 국가") == [
        "마을",
        "마음",
        "사과",
        "사이",
        "사랑",
        "국가",
    ]


@given(
    st.sampled_from(["ランタン", "提灯", "ひだまり", "もふもふ", "はなび"]),
    st.sampled_from(["", "今年の", "私は", "広場で", "名前を"]),
    st.sampled_from(["", "です", "を作ります", "が好きです", "について話しましょう"]),
)
def test_a_japanese_word_is_found_without_spaces(word, before, after):
    [term] = terms(word)
    assert term in terms(f"{before}{word}{after}。")


@pytest.mark.parametrize(
    "forms",
    [
        "plan Plans planning PLANNED ｐｌａｎ",
        "фонарь фонари фонарями",
        "계획 계획합니다 계획했어요 계획하고 계획된 계획합시다 계획하겠습니다",
        "考える、考えます、考えています、考えた",
        "ランタン ﾗﾝﾀﾝ",
        "API api를 APIは",
    ],
)
def test_inflected_forms_are_one_term(forms):
    assert len(set(terms(forms))) == 1


def test_numbers_letters_and_grammar_are_not_terms():
    assert terms("2024 a 를 それについてはこれからですね") == []


def test_a_word_keeps_its_vowel_signs():
    assert terms("हिन्दी") == ["हिन्दी"]
