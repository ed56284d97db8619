"""Downloads three models, and compares what the examples make of them with what their publishers' PyTorch does."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

try:
    import numpy as np
    import timm
    import torch
    import transformers
    from huggingface_hub import snapshot_download
except ImportError as error:
    sys.exit(f"test-models needs a python3 with torch, transformers and timm: {error}")

MIN_COSINE = 0.9999
SENTENCES = [
    "How do I sort a large array quickly?",
    "The ferry leaves at dawn.",
    "Radix sort orders millions of integers in a few passes, without comparing any two of them.",
    "Soup.",
    "What is the fastest way to put many numbers in order?",
    "Her garden has three apple trees and a pond that freezes every winter.",
]
PROMPTS = ["The history of the computer began", "My favourite thing about winter is"]
NEW_TOKENS = 40

Check = tuple[str, bool]


class Example:
    def __init__(self, programs: Path, name: str, model: str) -> None:
        self.program = programs / f"example_{name}"
        patterns = ["model.safetensors", "config.json", "tokenizer*.json"]
        self.folder = snapshot_download(model, allow_patterns=patterns)

    def run(self, given: torch.Tensor, *more: object) -> torch.Tensor:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.npy"), Path(folder, "out.npy")
            np.save(source, given.numpy())
            command = [self.program, self.folder, source, target, *map(str, more)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return torch.from_numpy(np.load(target))


def are_parallel(got: torch.Tensor, wanted: torch.Tensor) -> Check:
    cosine = torch.cosine_similarity(got.double(), wanted.double()).min().item()
    return f"least cosine {cosine:.10f}, largest difference {(got - wanted).abs().max():.1e}", cosine >= MIN_COSINE


def have_same_top_five(got: torch.Tensor, wanted: torch.Tensor) -> Check:
    return "the same top five", torch.equal(got.topk(5).indices, wanted.topk(5).indices)


def minilm(programs: Path) -> Iterator[Check]:
    example = Example(programs, "minilm", "sentence-transformers/all-MiniLM-L6-v2")
    batch = transformers.AutoTokenizer.from_pretrained(example.folder)(SENTENCES, padding=True, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(example.folder)(**batch).last_hidden_state
    wanted = torch.nn.functional.normalize((states * batch.attention_mask[..., None]).sum(1))
    got = example.run(batch.input_ids)
    yield are_parallel(got, wanted)
    yield have_same_top_five(got @ got[0], wanted @ wanted[0])


def gpt2(programs: Path) -> Iterator[Check]:
    example = Example(programs, "gpt2", "distilbert/distilgpt2")
    prompts = transformers.AutoTokenizer.from_pretrained(example.folder)(PROMPTS, return_tensors="pt").input_ids
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(example.folder)

    def logits_along(tokens: torch.Tensor) -> torch.Tensor:
        """PyTorch's logits for each of the new tokens, given those before it."""
        return model(torch.cat([prompts, tokens], 1)).logits[:, prompts.shape[1] - 1 : -1]

    greedy, drawn = (example.run(prompts, NEW_TOKENS, temperature) for temperature in (0, 1))
    yield f"the same {greedy.numel()} greedy tokens", torch.equal(greedy, logits_along(greedy).argmax(-1))
    is_likely = (logits_along(drawn).topk(50).indices == drawn[..., None]).any(-1)
    yield "drawn tokens are among the top 50", bool(is_likely.all()) and not torch.equal(drawn, greedy)


def resnet(programs: Path) -> Iterator[Check]:
    example = Example(programs, "resnet", "timm/resnet18.a1_in1k")
    model = timm.create_model(f"local-dir:{example.folder}", pretrained=True).eval()
    torch.manual_seed(0)
    # Noise at several scales, which looks more like a photograph than white noise does.
    scales = (torch.nn.functional.interpolate(torch.randn(4, 3, n, n), 224, mode="bicubic") for n in (4, 16, 64))
    pixels = torch.stack(list(scales)).mean(0)
    got, wanted = example.run(pixels), model(pixels)
    yield are_parallel(got, wanted)
    yield have_same_top_five(got, wanted)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test-models", description=__doc__)
    parser.add_argument("programs", type=Path, help="where the examples are")
    programs = parser.parse_args().programs
    torch.set_grad_enabled(False)
    failures = 0
    for model in (minilm, gpt2, resnet):
        for what, holds in model(programs):
            print(f"{'passed' if holds else 'FAILED'}: {model.__name__}: {what}")
            failures += not holds
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
