"""Synthetic societies whose ground truth is known, for the judge's tests and its benchmark."""

from itertools import product

import numpy as np

from trials.judge.conditions import judge_conditions
from trials.judge.society import DEFAULT_CRITERIA, JudgeSettings, Society, Transcript, Utterance
from trials.verdicts import Round

_SYLLABLES = [c + v for c in "bdfgklmnprtvz" for v in "aou"]
_NAMES = ["".join(each) for each in product(_SYLLABLES, repeat=3)]
_VOCABULARY = np.array(_NAMES[:20_000])
_ZIPF = np.cumsum(1 / (np.arange(len(_VOCABULARY)) + 2.7) ** 1.1)
_TOPICS = np.random.default_rng(0).integers(1000, len(_VOCABULARY), (40, 15))
GOAL = "Design a festival for the harbour town, naming its lanterns and planning the dances."
_ECHOES = "designing festivals harbours towns named lantern planned dancing the a for its"
LINEAGES = 6


def society(
    seed,
    generations=20,
    *,
    speeches=18,
    words=85,
    coined=0.0,
    keeps=0.95,
    private=False,
    pasted=False,
    echo=False,
    growth=1.0,
    topics=False,
    own_topics=False,
    drift=False,
):
    """Each speech is `words` draws from one Zipf vocabulary: about 600 characters.

    `coined` new words arise per generation. Each is then said in a generation with probability
    `keeps`, in three speeches: by one lineage if `private`, in a fixed sentence if `pasted`.
    The rest pass nothing on. `echo` repeats the goal, `growth` multiplies the talk by the end,
    `topics` gives each generation two of 40 subjects, or `own_topics` two of 12 that no other
    society has, and `drift` brings in a subject for the last two fifths.
    """
    random = np.random.default_rng(seed)
    subjects = np.random.default_rng([seed, 1]).integers(1000, len(_VOCABULARY), (12, 15))
    customs, made = [], []
    for number in range(generations):
        size = round(words * growth ** (number / max(generations - 1, 1)))
        ranks = np.searchsorted(_ZIPF, random.random((speeches, size)) * _ZIPF[-1])
        if topics:
            ranks[:, :5] = random.choice(random.choice(_TOPICS, 2).ravel(), (speeches, 5))
        if own_topics:
            ranks[:, :5] = random.choice(random.choice(subjects, 2).ravel(), (speeches, 5))
        if drift and number >= 0.6 * generations:
            ranks[:, :5] = random.choice(_TOPICS[seed % len(_TOPICS)], (speeches, 5))
        texts = [list(row) for row in _VOCABULARY[ranks]]
        if echo:
            texts = [[GOAL, *random.permutation(_ECHOES.split()), *row[:20]] for row in texts]
        new = int((number + 1) * coined) - int(number * coined)
        said = [custom for custom in customs if random.random() < keeps]
        customs += [f"q{seed}x{_NAMES[len(customs) + n]}" for n in range(new)]
        for custom in said + customs[len(customs) - new :]:
            for place in random.choice(range(0, speeches, LINEAGES if private else 1), 3):
                if pasted:
                    texts[place].append(f"let us all keep the old {custom} just as we found it")
                else:
                    texts[place].insert(random.integers(len(texts[place])), custom)
        made.append(generation(number, [" ".join(text) for text in texts], injected=[GOAL]))
    return Society(f"Seed {seed}", made)


def generation(number, texts, **fields):
    utterances = [
        Utterance(number * 1000 + n + 1, f"g{number}-{n % LINEAGES}", f"l{n % LINEAGES}", "peer", t)
        for n, t in enumerate(texts)
    ]
    return Transcript(Round(f"Generation {number + 1}", len(texts)), utterances, **fields)


def judged(societies, control=(), **options):
    conditions = {"tested": societies} | ({"control": control} if control else {})
    options = {"faults": []} | options
    name = "control" if control else None
    return judge_conditions(conditions, name, DEFAULT_CRITERIA, JudgeSettings(), **options)


def repeats(first_seed=0, generations=20, **kind):
    return [society(first_seed + n, generations, **kind) for n in range(3)]
