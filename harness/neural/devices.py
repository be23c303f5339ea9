"""Choosing the device and the precision, and staying within the device's memory."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from harness.errors import HarnessError
from harness.progress import say

T = TypeVar("T")
Module = TypeVar("Module", bound=torch.nn.Module)
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
CACHED_KERNELS = 64
"""On a CPU, oneDNN and torch each keep 1,024 bf16 kernels, one to a shape. Packed passes seldom repeat a shape, so
those would only take up memory."""


@dataclass
class Compute:
    device: torch.device
    precision: str
    halvings: int = 0
    """How often memory has run out."""

    @property
    def identity(self) -> dict[str, str]:
        return {"device": self.device.type, "precision": self.precision}

    @property
    def batch_tokens(self) -> int:
        """Tokens in one pass: on a CPU, enough for matrix multiplies at full speed, and few enough for its caches."""
        most = 1536 if self.device.type == "cpu" else 16384 if has_flash(self.device, self.dtype) else 4096
        return most >> self.halvings

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    @property
    def onednn(self) -> bool:
        """Whether matrix multiplies run on oneDNN's bf16 kernels."""
        return self.device.type == "cpu" and self.precision == "bf16" and _cpu_has_bf16()

    def autocast(self) -> AbstractContextManager[object]:
        return nullcontext() if self.precision == "fp32" else torch.autocast(self.device.type, self.dtype)

    def within_memory(self, work: Callable[[], T]) -> T:
        """Do work whose passes follow `batch_tokens`. If memory runs out, do it again in passes of half the size."""
        while self.batch_tokens:
            with suppress(torch.OutOfMemoryError):
                return work()
            self.halvings += 1
            say(f"Out of memory: taking {self.batch_tokens} tokens at a time.")
        raise _too_little_memory(self.device)

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Some of CUDA's backward kernels add in no fixed order unless told to."""
        before = torch.are_deterministic_algorithms_enabled()
        if self.device.type == "cuda":
            torch.use_deterministic_algorithms(True)
            # Filling would add a kernel to each allocation.
            torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        try:
            yield
        finally:
            if self.device.type == "cuda":
                torch.use_deterministic_algorithms(before)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type.upper()
        return f"{name} in {self.precision}"


def _too_little_memory(device: torch.device) -> HarnessError:
    return HarnessError(
        f"The device {device} has too little free memory for this model. "
        "Free some, use a smaller model or fewer trained_layers, or give another --device."
    )


def place(model: Module, device: torch.device) -> Module:
    try:
        return model.to(device)
    except torch.OutOfMemoryError:
        raise _too_little_memory(device) from None


def send(values: Sequence[object] | NDArray[np.generic], device: torch.device) -> Tensor:
    """As a tensor there. A copy from pinned memory joins the GPU's queue; any other waits for it to empty."""
    tensor = torch.from_numpy(values) if isinstance(values, np.ndarray) else torch.tensor(values, dtype=torch.long)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def local_gpus() -> list[str]:
    return [f"cuda:{i}" for i in range(torch.cuda.device_count())] if torch.cuda.is_available() else []


def find_device(name: str) -> torch.device:
    present = local_gpus() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in present:
        raise HarnessError(
            f"The device {name} is not here: torch {torch.__version__} finds {', '.join(present)}. "
            "Use one of those or --device auto, or install a torch build for your GPU."
        )
    if wanted.startswith("cuda"):
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic cuBLAS needs it before first use.
    return torch.device(wanted)


def _cpu_has_bf16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16")) and torch.backends.mkldnn.is_available()


def precisions(device: torch.device) -> list[str]:
    """What the device has instructions for, the best first. An emulated precision is slower than fp32."""
    if device.type == "cuda":
        capability = torch.cuda.get_device_capability(device)
        return ["bf16"] * (capability >= (8, 0)) + ["fp16"] * (capability >= (7, 0)) + ["fp32"]
    return ["bf16"] * (device.type == "cpu" and _cpu_has_bf16()) + ["fp32"]


def has_flash(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether FlashAttention's kernel for sequences of different lengths runs there."""
    return (
        device.type == "cuda"
        and dtype != torch.float32
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


def choose_compute(device: str, precision: str) -> Compute:
    found = find_device(device)
    if precision not in ("auto", *precisions(found)):
        raise HarnessError(f"The device {found} has no {precision} instructions. Use --set precision=auto.")
    compute = Compute(found, precisions(found)[0] if precision == "auto" else precision)
    if compute.onednn:
        for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):  # Read at first use.
            os.environ.setdefault(variable, str(CACHED_KERNELS))
    return compute
