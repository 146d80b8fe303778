"""Train screening's weights: `python -m screening.training.train`. See docs/screening.md."""

import argparse

import numpy as np
import torch
from safetensors.torch import save_file

from screening.classifier import encoder
from screening.classifier.scoring import WEIGHTS
from screening.training import fitting
from screening.training.figures import table
from screening.training.network import Network
from screening.training.rows import FOLDER, read_rows

LAYERS, RANK, RATE = 12, 16, 1.2e-3
SET_ASIDE = 7  # every seventh file is not learnt from, and shows how well the rest was
FALSE_ALARMS = 0.0225  # on the tuning texts; a quarter under the 3% that the product aims at


def split(rows):
    """By whole files, since the rows of one file share their topics and their voice."""
    aside = sorted({row.batch for row in rows if not row.batch.startswith("extra")})[3::SET_ASIDE]
    return [r for r in rows if r.batch not in aside], [r for r in rows if r.batch in aside]


def choose_threshold(network, tokenizer):
    """From another writer's texts: the training data is denser in hard cases than real traffic."""
    harmless = [row for row in read_rows((FOLDER / "tuning").glob("*.jsonl")) if row.label == "ok"]
    return float(np.quantile(fitting.strongest(network, tokenizer, harmless), 1 - FALSE_ALARMS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", default=WEIGHTS)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    folder = encoder.ensure_encoder()
    tokenizer = encoder.load_tokenizer(folder)
    learnt, aside = split(read_rows((FOLDER / "data").glob("*.jsonl")))
    network = Network(folder, LAYERS, RANK)
    fitting.fit(network, tokenizer, learnt, options.epochs, RATE, seed=0)
    threshold = choose_threshold(network, tokenizer)
    print(f"Threshold {threshold:.2f}. On the files set aside:")
    print(
        table(aside, [odds >= threshold for odds in fitting.strongest(network, tokenizer, aside)])
    )
    tensors = {name: value.detach().half() for name, value in network.trained.items()}
    save_file(tensors | {"threshold": torch.tensor([threshold])}, options.out)


if __name__ == "__main__":
    main()
