"""A GPU that is not there. Tensors stay on the CPU, but are marked, and a device's rules are kept."""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest import mock

import torch
from lightning import Trainer
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.strategies import SingleDeviceStrategy
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from shiftlab.experiments.training import lightning_learner
from shiftlab.models import devices

MAY_MIX = ("copy_", "__set__", "_has_compatible_shallow_copy_type", "backward", "expand_as")
INDEXING = ("__getitem__", "__setitem__")


class DeviceError(RuntimeError):
    pass


def storage(tensor):
    return (tensor._values() if tensor.is_sparse else tensor).untyped_storage()


def is_marked(tensor):
    return getattr(storage(tensor), "pretends", False)


class PretendDevice(TorchFunctionMode):
    """Apple's also lacks float64 and sparse tensors."""

    def __init__(self, device):
        super().__init__()
        self.device, self.operations = torch.device(device), 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), dict(options or {})
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, Tensor)]
        if function == Tensor.device.__get__:
            return self.device if is_marked(arguments[0]) else function(*arguments)
        if name in ("to", "cpu"):
            return self.move(*arguments, **options) if name == "to" else self.move(arguments[0], "cpu")
        if name in ("_parse_to", "device", "untyped_storage"):
            return function(*arguments, **options)
        there = any(map(is_marked, tensors))
        if options.get("device") is not None:
            there, options["device"] = torch.device(options["device"]).type == self.device.type, "cpu"
            result = function(*arguments, **options)
            return self.placed(result.clone(), there) if isinstance(result, Tensor) else result
        if there:
            self.check(name, tensors, options)
        result = function(*arguments, **options)
        if there and name not in MAY_MIX[:2]:
            for each in tree_leaves(result):
                if isinstance(each, Tensor):
                    self.placed(each, True)
        return result

    def check(self, name, tensors, options):
        self.operations += 1
        if name in ("numpy", "__array__"):
            raise DeviceError(f"{name} needs a tensor on the CPU")
        if options.get("generator") is not None:
            raise DeviceError(f"{name} got a generator of the CPU")
        # Indices may come from the CPU, and so may single numbers.
        operands = [each for each in tensors[1:] if name not in INDEXING or each.is_floating_point()]
        strays = [each for each in (tensors[0], *operands) if not is_marked(each) and each.ndim]
        if strays and name not in MAY_MIX:
            raise DeviceError(f"{name} got tensors on two devices")

    def move(self, tensor, *arguments, **options):
        options.pop("copy", None)
        device, dtype, _, layout = torch._C._nn._parse_to(*arguments, **options)
        like = next((each for each in arguments if isinstance(each, Tensor)), tensor)
        there = is_marked(like) if device is None or like is not tensor else device.type == self.device.type
        layouts = {} if layout is None else {"memory_format": layout}
        return self.placed(
            tensor.to(dtype or tensor.dtype, copy=there != is_marked(tensor), **layouts), there
        )

    def placed(self, tensor, there):
        if there and self.device.type == "mps" and (tensor.is_sparse or tensor.dtype == torch.float64):
            raise DeviceError("Apple's GPU has no float64 and no sparse tensors")
        storage(tensor).pretends = there
        return tensor


class AnyAccelerator(CPUAccelerator):
    def setup_device(self, device):
        pass


@contextmanager
def pretending(device):
    """For `device=cuda` or `device=mps`."""

    def trainer(accelerator, devices, **options):
        place = accelerator if devices == 1 else f"{accelerator}:{devices[0]}"
        return Trainer(strategy=SingleDeviceStrategy(place, AnyAccelerator()), **options)

    stand_ins = [
        (lightning_learner, "Trainer", trainer),
        (devices, "cuda_cards", lambda: devices.Cards((0,) if device == "cuda" else ())),
        (devices, "has_apple_gpu", lambda: device == "mps"),
        (torch.cuda, "get_device_name", lambda index: "Pretend"),
        (torch.cuda, "get_device_properties", lambda index: SimpleNamespace(uuid="pretend")),
    ]
    with ExitStack() as stack:
        for owner, name, value in stand_ins:
            stack.enter_context(mock.patch.object(owner, name, value))
        yield stack.enter_context(PretendDevice("cuda:0" if device == "cuda" else device))
