"""The everyday workloads that are layers of neural networks."""

import torch.nn.functional as F
from torch import bfloat16, float16, randn
from work import Family, Size, Work


def norm(op: str, rows: int, length: int) -> Work:
    inputs = [randn(rows, length, dtype=bfloat16), *randn(2 if op == "layer_norm" else 1, length, dtype=bfloat16)]
    return Work(op, inputs, lambda x, *vectors: getattr(F, op)(x, (length,), *vectors, eps=1e-5), compiles=True)


def attention(batch: int, heads: int, queries: int, keys: int, width: int, causal: bool = False) -> Work:
    inputs = [randn(batch, heads, length, width, dtype=bfloat16) for length in (queries, keys, keys)]
    return Work(
        "attention", inputs, lambda *x: F.scaled_dot_product_attention(*x, is_causal=causal), {"causal": causal}
    )


def layers(big: Size, near: Size) -> Family:
    return {
        "layer-norm": lambda: norm("layer_norm", big(131072), near(768)),
        "rms-norm": lambda: norm("rms_norm", big(32768), near(4096)),
        "linear": lambda: Work(
            "linear", [randn(shape, dtype=bfloat16) for shape in ((big(16384), 768), (3072, 768), (3072,))], F.linear
        ),
        "attention-encoder": lambda: attention(big(256), 12, near(256), near(256), 32),
        "attention-causal": lambda: attention(big(16), 16, near(2048), near(2048), 128, causal=True),
        "attention-decode": lambda: attention(big(32), 16, 1, near(4096), 128),
        "conv-3x3": lambda: Work(
            "conv2d",
            [randn(big(128), 128, 56, 56, dtype=float16), randn(128, 128, 3, 3, dtype=float16)],
            lambda x, weight: F.conv2d(x, weight, padding=1),
            {"padding": 1},
        ),
        "max-pool": lambda: Work(
            "max_pool2d",
            [randn(big(128), 64, 112, 112, dtype=float16)],
            lambda x: F.max_pool2d(x, 3, 2, 1),
            {"window": 3, "strides": 2, "padding": 1},
            compiles=True,
        ),
        "resize": lambda: Work(
            "resize", [randn(big(32), 3, 1080, 1920)], lambda x: F.interpolate(x, 640, mode="bilinear"), {"size": 640}
        ),
    }
