"""The training loop, and scoring rows with a network in training."""

import random
import sys
import time

import torch

from screening.classifier.windows import windows
from screening.training.rows import Variation
from screening.vocabulary import FLAGS, Label

CLASSES = [Label.OK, *FLAGS]
BATCH_TOKENS = 900
SMOOTHING = 0.02


def fit(network, tokenizer, rows, epochs, rate, seed):
    variation, shuffler = Variation(rows, seed), random.Random(seed)
    batches = []
    for _ in range(epochs):
        examples = [each for row in variation.epoch(rows) for each in _examples(tokenizer, row)]
        shuffler.shuffle(examples)
        epoch = list(_batches(examples))
        batches += shuffler.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 40, 1 - step / len(batches))
    )
    network.train()
    recent = 0
    for step, batch in enumerate(batches, 1):
        logits = network([window for window, *_ in batch])
        parts = logits.log_softmax(1).split([len(window.scored) for window, *_ in batch])
        # A fixed divisor, or a window in a batch of few long ones would count for more.
        loss = sum(_loss(part, *each[1:]) for part, each in zip(parts, batch, strict=True)) / 24
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent += loss.item() / 100
        if step % 100 == 0:
            spent = time.process_time()
            print(f"{step}/{len(batches)}: loss {recent:.3f}, {spent:.0f} s", file=sys.stderr)
            recent = 0


@torch.no_grad()
def strongest(network, tokenizer, rows):
    """For each row, the log-odds of a violation in its most suspect sentence."""
    network.eval()
    best = [-99.0] * len(rows)
    numbered = [(w, n) for n, row in enumerate(rows) for w in windows(tokenizer, *row[:2])]
    for batch in _batches(numbered):
        owners = [number for window, number in batch for _ in window.scored]
        odds = _odds(network([window for window, _ in batch])).tolist()
        for number, value in zip(owners, odds, strict=True):
            best[number] = max(best[number], value)
    return best


def _examples(tokenizer, row):
    """Each window with its class, and which of its sentences overlap the cause."""
    start, end = row.cause if row.label != Label.OK else (0, 0)
    for window in windows(tokenizer, row.route, row.text):
        causes = [each.start < end and start < each.end for each, _ in window.scored]
        yield window, CLASSES.index(row.label), torch.tensor(causes)


def _batches(examples):
    batch = []
    for example in sorted(examples, key=lambda each: -(-len(each[0].tokens) // 8)):
        if (len(batch) + 1) * -(-len(example[0].tokens) // 8) * 8 > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(example)
    yield batch


def _odds(logits):
    return logits[:, 1:].logsumexp(1) - logits[:, 0]


def _loss(log_chances, target, causes):
    """A text is judged by its worst sentence, so that is the one that learns."""
    odds = _odds(log_chances)
    loss = 0
    if causes.any():
        worst = odds.masked_fill(~causes, -99).argmax()
        which = log_chances[worst, 1:].log_softmax(0)[target - 1]
        loss += _smoothed(odds[worst]) - 0.5 * which
    if not causes.all():
        loss += _smoothed(-odds[~causes].max()) * (0.3 if causes.any() else 1)
    return loss


def _smoothed(odds):
    return torch.nn.functional.softplus(-odds) + SMOOTHING * odds
