"""Times the models of docs/examples beside eager PyTorch, on random weights of the published shapes."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import ndops
import numpy as np
import torch
import torch.nn.functional as F
from beside_torch import agrees
from cpu_peers import warmed
from peers import milliseconds
from torch import Tensor

Weights = dict[str, Tensor]
NEW_TOKENS = 32
LARGE_BATCH = {"cpu": 16, "cuda": 256}
RESNET_BLOCKS = [(f"layer{i // 2 + 1}.{i % 2}.", 64 << i // 2, 2 if i in (2, 4, 6) else 1) for i in range(8)]


def layer(name: str, outputs: int, *inputs: int) -> Weights:
    """A norm's, if there are no inputs."""
    weight = torch.randn(outputs, *inputs) / float(np.prod(inputs)) ** 0.5 if inputs else torch.rand(outputs) + 0.5
    return {f"{name}.weight": weight, f"{name}.bias": torch.randn(outputs) / 10}


def of(weights: Weights, name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def minilm_weights() -> Weights:
    weights = layer("embeddings.LayerNorm", 384)
    for name, rows in (("word", 30522), ("position", 512), ("token_type", 2)):
        weights[f"embeddings.{name}_embeddings.weight"] = torch.randn(rows, 384)
    for at in (f"encoder.layer.{i}." for i in range(6)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            weights |= layer(f"{at}attention.{name}", 384, 384)
        weights |= layer(f"{at}intermediate.dense", 1536, 384) | layer(f"{at}output.dense", 384, 1536)
        weights |= layer(f"{at}attention.output.LayerNorm", 384) | layer(f"{at}output.LayerNorm", 384)
    return weights


def minilm(w: Weights, tokens: Tensor) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, (384,), *of(w, f"{name}.LayerNorm"), 1e-12)

    word, position, kind = (w[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
    is_token = tokens != 0
    x = norm(F.embedding(tokens, word) + position[: tokens.shape[1]] + kind[0], "embeddings")
    for at in (f"encoder.layer.{i}." for i in range(6)):
        qkv = [F.linear(x, *of(w, f"{at}attention.self.{name}")) for name in ("query", "key", "value")]
        heads = [y.unflatten(2, (12, 32)).transpose(1, 2) for y in qkv]
        mixed = F.scaled_dot_product_attention(*heads, is_token[:, None, None]).transpose(1, 2).flatten(2)
        x = norm(x + F.linear(mixed, *of(w, f"{at}attention.output.dense")), f"{at}attention.output")
        hidden = F.gelu(F.linear(x, *of(w, f"{at}intermediate.dense")))
        x = norm(x + F.linear(hidden, *of(w, f"{at}output.dense")), f"{at}output")
    return F.normalize((x * is_token[..., None]).sum(1))


def gpt2_weights() -> Weights:
    weights = {"wte.weight": torch.randn(50257, 768) / 10, "wpe.weight": torch.randn(1024, 768)} | layer("ln_f", 768)
    for at in (f"h.{i}." for i in range(6)):
        weights |= layer(f"{at}ln_1", 768) | layer(f"{at}ln_2", 768)
        weights |= layer(f"{at}attn.c_attn", 2304, 768) | layer(f"{at}attn.c_proj", 768, 768)
        weights |= layer(f"{at}mlp.c_fc", 3072, 768) | layer(f"{at}mlp.c_proj", 768, 3072)
    return {f"transformer.{name}": x.t().contiguous() if ".c_" in name else x for name, x in weights.items()}


def gpt2(w: Weights, tokens: Tensor) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, (768,), *of(w, f"transformer.{name}"))

    def dense(x: Tensor, name: str) -> Tensor:
        weight, bias = of(w, f"transformer.{name}")
        return F.linear(x, weight.T, bias)

    words, places = w["transformer.wte.weight"], w["transformer.wpe.weight"]
    cache = words.new_zeros(6, 2, len(tokens), 12, tokens.shape[1] + NEW_TOKENS, 64)
    made, end = [], 0
    for _ in range(NEW_TOKENS):
        start, end = end, end + tokens.shape[1]
        x = F.embedding(tokens, words) + places[start:end]
        for i in range(6):
            qkv = dense(norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn").unflatten(2, (3, 12, 64)).permute(2, 0, 3, 1, 4)
            cache[i, ..., start:end, :] = qkv[1:]
            mixed = F.scaled_dot_product_attention(qkv[0], *cache[i, ..., :end, :], is_causal=start == 0)
            x = x + dense(mixed.transpose(1, 2).flatten(2), f"h.{i}.attn.c_proj")
            hidden = F.gelu(dense(norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc"), approximate="tanh")
            x = x + dense(hidden, f"h.{i}.mlp.c_proj")
        tokens = F.linear(norm(x[:, -1:], "ln_f"), words).argmax(-1)
        made.append(tokens)
    return torch.cat(made, 1)


def resnet_weights() -> Weights:
    def pair(conv: str, norm: str, filters: int, channels: int, side: int) -> Weights:
        statistics = {f"{norm}.running_mean": torch.zeros(filters), f"{norm}.running_var": torch.ones(filters)}
        kernel = layer(conv, filters, channels, side, side)[f"{conv}.weight"]
        return {f"{conv}.weight": kernel} | layer(norm, filters) | statistics

    weights = pair("conv1", "bn1", 64, 3, 7) | layer("fc", 1000, 512)
    for at, filters, stride in RESNET_BLOCKS:
        weights |= pair(f"{at}conv1", f"{at}bn1", filters, filters // stride, 3)
        weights |= pair(f"{at}conv2", f"{at}bn2", filters, filters, 3)
        if stride > 1:
            weights |= pair(f"{at}downsample.0", f"{at}downsample.1", filters, filters // stride, 1)
    return weights


def resnet(w: Weights, pixels: Tensor) -> Tensor:
    def conv(x: Tensor, name: str, norm: str, stride: int) -> Tensor:
        y = F.conv2d(x, w[f"{name}.weight"], stride=stride, padding=w[f"{name}.weight"].shape[2] // 2)
        return F.batch_norm(y, w[f"{norm}.running_mean"], w[f"{norm}.running_var"], *of(w, norm))

    x = F.max_pool2d(conv(pixels, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for at, _, stride in RESNET_BLOCKS:
        y = conv(conv(x, f"{at}conv1", f"{at}bn1", stride).relu_(), f"{at}conv2", f"{at}bn2", 1)
        x = y.add_(conv(x, f"{at}downsample.0", f"{at}downsample.1", stride) if stride > 1 else x).relu_()
    return F.linear(x.mean((2, 3)), *of(w, "fc"))


MODELS: list[tuple[Callable[[Weights, Tensor], Tensor], Callable[[], Weights], Callable[[int], Tensor]]] = [
    (minilm, minilm_weights, lambda batch: torch.randint(1, 30522, (batch, 128))),
    (gpt2, gpt2_weights, lambda batch: torch.randint(0, 50257, (batch, 32))),
    (resnet, resnet_weights, lambda batch: torch.randn(batch, 3, 224, 224)),
]


def measure(program: Path, device: str, only: str, batches: int) -> Iterator[tuple[str, bool, dict[str, float]]]:
    """Each workload's id, whether ndops's result agrees with PyTorch's, and the times."""
    torch.backends.cudnn.allow_tf32 = False  # as in ndops, and in PyTorch's own matmul
    for model, make_weights, make_input in MODELS:
        for batch in (1, LARGE_BATCH[device]):
            if not re.search(only, name := f"{model.__name__}/{batch}"):
                continue
            torch.manual_seed(0)
            weights, given = make_weights(), make_input(batch)
            with tempfile.TemporaryDirectory() as folder:
                ndops.save_safetensors(Path(folder, "model.safetensors"), weights)
                np.save(Path(folder, "in.npy"), given.numpy())
                command = [str(word) for word in (program, model.__name__, folder, batches, NEW_TOKENS)]
                lines = subprocess.check_output(command, env=os.environ | {"NDOPS_DEVICE": device}).split()
                got = torch.from_numpy(np.load(Path(folder, "out.npy")))
            call = partial(model, {key: x.to(device) for key, x in weights.items()}, given.to(device))
            with torch.inference_mode():
                is_right = agrees(got, call().cpu())
                torch_ms = statistics.median(milliseconds(warmed(call), Tensor.cpu, 1) for _ in range(batches))
            yield (
                name,
                is_right,
                dict(zip(("ndops_ms", "graph_ms"), map(float, lines), strict=False), torch_ms=torch_ms),
            )
