"""Running the command, and small data sets in the official layouts."""

import bz2
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import safetensors.torch
import torch
from lightning import LightningDataModule, Trainer
from PIL import Image

from shiftlab.commands import report as report_command
from shiftlab.commands.main import main
from shiftlab.datamodules.pools import Loader
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.training import lightning_learner
from shiftlab.models.pretrained import backbones, sentences
from shiftlab.systems.plain_modules import as_method

ROOT = Path(__file__).parent.parent
FAULTS = ("--config-dir", str(ROOT / "tests" / "faults"))
SHORT = ("recipe.steps=2", "recipe.pretrain_iterations=20", "recipe.iterations=4", "recipe.threshold=0.3")
DEVICE = os.environ.get("TEST_DEVICE", "cpu")
QUIET = ("wandb.mode=disabled", "threads=1", f"device={DEVICE}")
METHODS = sorted(path.stem for path in (ROOT / "conf" / "method").glob("*.yaml"))
SCENARIOS = Composer().loader.get_group_options("scenario")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Command:
    """`shiftlab ...` on a short schedule, in this process or in one of its own."""

    def __init__(self, output_dir, capsys=None):
        self.output_dir = output_dir
        self.capsys = capsys

    def arguments(self, *arguments, short=True):
        return [*(SHORT if short else ()), *QUIET, f"output_dir={self.output_dir}", *map(str, arguments)]

    def __call__(self, *arguments, short=True, status=0):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            with mock.patch.object(sys, "argv", ["shiftlab", *self.arguments(*arguments, short=short)]):
                main()
        except SystemExit as stop:
            outcome = Outcome(stop.code, *(self.capsys.readouterr() if self.capsys else ("", "")))
        finally:
            signal.signal(signal.SIGTERM, handler)
        assert outcome.status == status, outcome
        return outcome

    def start(self, *arguments):
        command = [sys.executable, ROOT / "run.py", *self.arguments(*arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, start_new_session=True, cwd=self.output_dir.parent, **pipes)

    def elsewhere(self, name):
        return Command(self.output_dir.with_name(name), self.capsys)

    def report(self, *arguments):
        report_command.main([str(self.output_dir), "--format", "markdown", *arguments])
        return self.capsys.readouterr().out.replace("\\", "")

    def folders(self, method="*"):
        found = self.output_dir.glob(f"*/{method}/*/seed*")
        return sorted(path for path in found if not path.parts[-4].startswith("."))

    def folder(self, method="*"):
        (only,) = self.folders(method)
        return only

    def result(self, method="*"):
        return read(self.folder(method) / "result.json")

    def predictions(self):
        return {
            path.relative_to(self.output_dir): (path / "predictions.csv").read_bytes()
            for path in self.folders()
            if (path / "config.yaml").exists()
        }


class Batches(LightningDataModule):
    def __init__(self, batches):
        super().__init__()
        self.batches, self.seed = batches, 0

    def train_dataloader(self):
        return Loader(len(self.batches), lambda: self.batches)


def fit(system, batches, callbacks=(), steps=0):
    """These batches in every step, with none of the method's callbacks but the given ones."""
    system = as_method(system, {})
    system.method_callbacks, system.pretrains = list(callbacks), False
    lightning_learner.fit(system, Batches(batches), steps + 1)


@cache
def spec(method):
    return compose_cell(Composer(), [f"method={method}"]).spec.method


def kinds(method):
    return spec(method).kinds


def is_neural(method):
    """Whether it is a LightningModule."""
    return "learner" not in spec(method).node


def stock_trainer(run, **options):
    """With no flag that changes the training but `max_epochs`. Only a callback makes it write files."""
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": DEVICE}
    quiet |= {"logger": False, "enable_checkpointing": "callbacks" in options}
    return Trainer(**{"max_epochs": run.epochs} | quiet | options)


def read(path):
    return json.loads(path.read_bytes())


def weights(folder):
    return safetensors.torch.load_file(folder / "model" / "weights.safetensors")


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


def encode(pixels, kind="png"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def bars(count, side=28):
    """Images whose class is the height of a bright bar."""
    labels = np.arange(count) % 10
    images = np.zeros((count, side, side), np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[3 + label * (side - 6) // 10, 2:-2] = 200
    return images, labels


def write_digits(data_dir):
    """MNIST, USPS, MNIST-M and BSDS500."""
    random = np.random.default_rng(0)
    for folder in ("mnist", "usps"):
        (data_dir / folder).mkdir(parents=True)
    ganin = {}
    for mnist, usps, part, count in (("train", "usps", "train", 80), ("t10k", "usps.t", "test", 30)):
        images, labels = bars(count)
        for name, array in (
            (f"{mnist}-images-idx3", images),
            (f"{mnist}-labels-idx1", labels.astype(np.uint8)),
        ):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (data_dir / "mnist" / f"{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
        lines = [
            f"{label + 1} "
            + " ".join(f"{index}:{value / 127.5 - 1:.4f}" for index, value in enumerate(image.flat, 1))
            for image, label in zip(*bars(count, 16), strict=True)
        ]
        (data_dir / "usps" / f"{usps}.bz2").write_bytes(bz2.compress("\n".join(lines).encode()))
        for index, image in enumerate(images):
            framed = np.pad(image, 2, constant_values=9)[..., None].repeat(3, 2)
            ganin[f"mnist_m/mnist_m_{part}/{index:08}.png"] = encode(framed)
        listing = "".join(f"{index:08}.png {label}\n" for index, label in enumerate(labels))
        ganin[f"mnist_m/mnist_m_{part}_labels.txt"] = listing.encode()
    write_tar(data_dir / "mnist_m" / "mnist_m.tar.gz", dict(reversed(ganin.items())))
    photograph = encode(random.integers(0, 90, (40, 50, 3), np.uint8), "jpeg")
    write_tar(data_dir / "bsds500" / "BSR_bsds500.tgz", {"BSR/BSDS500/data/images/train/1.jpg": photograph})


def write_reviews(data_dir, products=("books", "dvd")):
    random = np.random.default_rng(0)
    (data_dir / "amazon_reviews").mkdir(parents=True)
    for product in products:
        for part in ("train", "test"):
            lines = [
                f"{sign:+} {int(sign > 0)}:2 {random.integers(2, 4999)}:1 4999:1" for sign in [-1, 1] * 30
            ]
            # As in electronics_test, a review may have no known word.
            (data_dir / "amazon_reviews" / f"{product}_{part}.svmlight").write_text(
                "\n".join([*lines, "-1 \n"])
            )


def write_decaf(data_dir, per_class=8):
    from scipy.io import savemat

    from shiftlab.datamodules.readers.office import DECAF, ROWS, Office31

    random = np.random.default_rng(0)
    centres, members = random.normal(size=(31, 40)), {}
    for camera in ROWS:
        shift = random.normal(size=40) / 2
        for centre, name in zip(centres, Office31.class_names, strict=True):
            for index in range(per_class):
                file = io.BytesIO()
                savemat(file, {"fc7": (centre + shift + random.normal(size=40))[:, None], "fc8": np.zeros(3)})
                members[f"{camera}/decaf-fts/{name}/frame_{index:04}.mat"] = file.getvalue()
    write_tar(data_dir / DECAF.path, members)


def write_house_numbers(data_dir):
    from scipy.io import savemat

    for name, count in (("svhn/train", 80), ("svhn/test", 30), ("syn_digits/synth_train", 60)):
        images, labels = bars(count, 32)
        labels = np.where(labels == 0, 10, labels) if name.startswith("svhn") else labels
        content = {"X": images[..., None].repeat(3, 3).transpose(1, 2, 3, 0), "y": labels[:, None]}
        (data_dir / name).parent.mkdir(parents=True, exist_ok=True)
        savemat(data_dir / f"{name}_32x32.mat", content)


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def sign(label, side=45):
    """Its red channel is five times its class."""
    return np.full((side, side + 2, 3), (5 * label, 37 * label % 256, 101 * label % 256), np.uint8)


def write_signs(data_dir):
    """GTSRB with two tracks of three frames in each class, SYN SIGNS and the templates."""
    header = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2"

    def table(labels):
        rows = (f"{name};47;45;5;5;40;40;{label}\r\n" for name, label in labels)
        return f"{header};ClassId\r\n" + "".join(rows)

    training = {}
    test = {"GTSRB/Final_Test/Images/GT-final_test.test.csv": header}
    synthetic = {
        "synthetic_data/train_labelling.txt": "".join(f"train/{n}.png {42 - n} 0\n" for n in range(43))
    }
    (data_dir / "gtsrb_templates" / "Meta").mkdir(parents=True)
    for label in range(43):
        folder = f"GTSRB/Final_Training/Images/{label:05}"
        frames = [f"{track:05}_{frame:05}.ppm" for track in range(2) for frame in range(3)]
        training |= {f"{folder}/{name}": encode(sign(label), "ppm") for name in frames}
        training[f"{folder}/GT-{label:05}.csv"] = table((name, label) for name in frames)
        test[f"GTSRB/Final_Test/Images/{42 - label:05}.jpg"] = encode(sign(label), "jpeg")
        synthetic[f"synthetic_data/train/{42 - label}.png"] = encode(sign(label, 40))
        paint = np.full((40, 42, 3), (255, 210, 0), np.uint8) if label == 22 else sign(label, 40)
        template = np.pad(np.dstack([paint, np.full((40, 42), 255, np.uint8)]), ((3, 3), (3, 3), (0, 0)))
        (data_dir / "gtsrb_templates" / "Meta" / f"{label}.png").write_bytes(encode(template))
    answers = {"GT-final_test.csv": table((f"{number:05}.jpg", 42 - number) for number in range(43))}
    for name, members in (("Training_Images", training), ("Test_Images", test), ("Test_GT", answers)):
        write_zip(data_dir / "gtsrb" / f"GTSRB_Final_{name}.zip", members)
    write_zip(data_dir / "syn_signs" / "synthetic_data.zip", synthetic)


def write_class_folders(folder, class_names, count, side=12):
    """Each class has a colour of its own."""
    random = np.random.default_rng(len(folder.name))
    for label, name in enumerate(class_names):
        (folder / name).mkdir(parents=True)
        colour = np.array([(label + 1) >> bit & 1 for bit in range(3)]) * 200
        for index in range(count):
            pixels = (colour + random.integers(50, size=(side, side + 2, 3))).astype(np.uint8)
            (folder / name / f"{index}.png").write_bytes(encode(pixels))


def write_pacs(data_dir):
    from shiftlab.datamodules.readers.photos import Pacs

    for domain in ("photo", "sketch"):
        write_class_folders(data_dir / "pacs" / domain, Pacs.class_names, 4)


def forget_models():
    """As a new process would."""
    backbones.load_backbone.cache_clear()
    sentences._load.cache_clear()


def served(path, frame, **more):
    """An ONNX file's predictions and probabilities for a table, fed as docs/in-use.md has it."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    columns = {
        each.name: frame[each.name].to_numpy(float)
        if each.type == "tensor(double)"
        else frame[each.name].astype("string").fillna("").to_numpy(object)
        for each in session.get_inputs()
        if each.name not in more
    }
    return session.run(None, columns | more)
