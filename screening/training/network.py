"""The trainable twin of the classifier's network: a frozen encoder, low-rank deltas and a head."""

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from screening.classifier.encoder import HEADS, TENSORS, WIDTH
from screening.classifier.windows import MARKS, padded

DENSE = [
    *(f"attention.self.{part}" for part in ("query", "key", "value")),
    *(f"{part}.dense" for part in ("attention.output", "intermediate", "output")),
]


class Network(nn.Module):
    def __init__(self, folder, layers, rank):
        super().__init__()
        self.layers = layers
        self.frozen = load_file(folder / TENSORS)
        start = {
            "marks": torch.zeros(MARKS, WIDTH),
            "head.weight": torch.randn(4, 2 * WIDTH) * 0.01,
            "head.bias": torch.zeros(4),
        }
        for name in (f"encoder.layer.{n}.{dense}" for n in range(layers) for dense in DENSE):
            outputs, inputs = self.frozen[f"{name}.weight"].shape
            start[f"{name}.down"] = torch.randn(rank, inputs) / inputs**0.5
            start[f"{name}.up"] = torch.zeros(outputs, rank)
            for part in (f"{name}.weight", f"{name}.bias"):
                self.frozen[part] = self.frozen[part].bfloat16()
        self.trained = {name: nn.Parameter(value) for name, value in start.items()}
        self.registered = nn.ParameterList(self.trained.values())

    def forward(self, group):
        """Four logits for each scored sentence of the windows, in order."""
        # A few fixed lengths let PyTorch reuse its compiled kernels.
        length = -(-max(len(window.tokens) for window in group) // 8) * 8
        tokens, marks, present = map(torch.from_numpy, padded(group, length))
        words = self.frozen["embeddings.word_embeddings.weight"][tokens]
        if self.training:
            words = words * (torch.rand(*tokens.shape, 1) > 0.06)  # no one word may carry a verdict
        states = (
            words
            + self.frozen["embeddings.position_embeddings.weight"][:length]
            + self.frozen["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._norm("embeddings", states) + 0.2 * self.trained["marks"][marks]
        states = functional.dropout(states, 0.1, self.training).bfloat16()
        for number in range(self.layers):
            states = self._layer(f"encoder.layer.{number}", states, present[:, None, None])
        places = [(row, span) for row, window in enumerate(group) for _, span in window.scored]
        inside = torch.zeros(len(places), length, 1, dtype=torch.bool)
        for index, (_, span) in enumerate(places):
            inside[index, span] = True
        states = states.float().index_select(0, torch.tensor([row for row, _ in places]))
        mean = (states * inside).sum(1) / inside.sum(1)
        pooled = torch.cat([mean, states.masked_fill(~inside, -1e4).max(1).values], 1)
        pooled = functional.dropout(pooled, 0.1, self.training)
        return functional.linear(pooled, self.trained["head.weight"], self.trained["head.bias"])

    def _layer(self, name, states, present):
        query, key, value = (
            self._dense(f"{name}.{part}", states).unflatten(2, (HEADS, -1)).transpose(1, 2).float()
            for part in DENSE[:3]
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, present)
        mixed = mixed.bfloat16().transpose(1, 2).flatten(2)
        states = states + self._dense(f"{name}.attention.output.dense", mixed)
        states = self._norm(f"{name}.attention.output", states)
        wide = functional.gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._norm(f"{name}.output", states + self._dense(f"{name}.output.dense", wide))

    def _dense(self, name, states):
        flat = states.flatten(0, 1)
        base = functional.linear(flat, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"])
        low = functional.linear(flat, self.trained[f"{name}.down"].bfloat16())
        changed = torch.addmm(base, low, self.trained[f"{name}.up"].bfloat16().T)
        return changed.unflatten(0, states.shape[:2])

    def _norm(self, name, states):
        scale, shift = (self.frozen[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (WIDTH,), scale, shift, 1e-12)
