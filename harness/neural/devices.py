"""Choosing the device and the precision."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

import torch

from harness.errors import HarnessError


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bf16: bool

    @property
    def identity(self) -> dict[str, str]:
        return {"device": self.device.type, "precision": "bf16" if self.bf16 else "fp32"}

    @property
    def batch_tokens(self) -> int:
        """Tokens in one pass: on a CPU, enough for matrix multiplies at full speed, and few enough for its caches."""
        return 1536 if self.device.type == "cpu" else 4096

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext()

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Some of CUDA's backward kernels add in no fixed order unless told to."""
        before = torch.are_deterministic_algorithms_enabled()
        if self.device.type == "cuda":
            torch.use_deterministic_algorithms(True)
        try:
            yield
        finally:
            if self.device.type == "cuda":
                torch.use_deterministic_algorithms(before)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type.upper()
        return f"{name} in {self.identity['precision']}"


def find_device(name: str) -> torch.device:
    present = [f"cuda:{i}" for i in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in present:
        raise HarnessError(
            f"The device {name} is not here: torch {torch.__version__} finds {', '.join(present)}. "
            "Use one of those or --device auto, or install a torch build for your GPU."
        )
    if wanted.startswith("cuda"):
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic cuBLAS needs it before first use.
    return torch.device(wanted)


def has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only instructions count."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def choose_compute(device: str, precision: str) -> Compute:
    found = find_device(device)
    if precision == "bf16" and not has_bf16(found):
        raise HarnessError(f"The device {found} has no bf16 instructions. Use --set precision=auto.")
    return Compute(found, precision != "fp32" and has_bf16(found))
