"""A resolved config as typed, checked objects. The plain dict is what is hashed and stored."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_cache_path

from shiftlab.config.values import Config, absolute
from shiftlab.datamodules.ranges import require_choice, require_count, require_number
from shiftlab.datamodules.store import Store

USES = ("source", "target", "target_labels", "teachers")
ORACLES = (None, "target_labels", "test_labels")
EVIDENCE_LEVELS = (False, True, "all")
LATER_ARGUMENTS = {
    "normalize_last": False,
    "unlabeled_with_pseudo_labels": True,
    "one_head": False,
    "on_encoder": False,
    "scaled_kernels": False,
    "source_anchors": False,
    "target_dropout": 0.0,
}
"""Release 0.2 had none of these. At their defaults they are left out, so its hashes and extensions hold."""
LIGHTNING_LEARNER = {"_target_": "shiftlab.training.lightning_learner.LightningLearner"}


@dataclass(frozen=True)
class MethodSpec:
    name: str
    kinds: tuple[str, ...]
    uses: frozenset[str]
    """Among USES. `target` is the target's inputs, and `target_labels` those that the scenario grants."""
    needs_labels: bool
    oracle: str | None
    mixed_precision: bool
    steps: int
    coded_columns: bool
    """It takes a table's gaps and categories as such."""
    follow_target: bool
    """Its source is first moved towards the target; see training/follow_target.py."""
    teacher: "MethodSpec | None"
    """What `teachers=[sources]` trains on each source."""
    node: Config
    """The plain values, whose other keys only the learner understands."""

    @classmethod
    def parse(cls, node: Config) -> Self:
        """A teacher's node has only its learner's keys, so every other key has a default."""
        declared = node.get("uses")
        for use in declared if isinstance(declared, list) else [] if declared is None else [declared]:
            require_choice("entry of method.uses", use, USES if isinstance(declared, list) else [f"[{use}]"])
        require_choice("method.oracle", node.get("oracle"), ORACLES)
        require_choice("follow_target", node.get("follow_target", False), (False, True))
        require_count("steps", node.get("steps", 0))
        return cls(
            name=node.get("name", "teacher"),
            kinds=tuple(node.get("kinds", ())),
            uses=_uses(node),
            needs_labels=node.get("needs_labels", False),
            oracle=node.get("oracle"),
            mixed_precision=node.get("mixed_precision", False),
            steps=node.get("steps", 0),
            coded_columns=node.get("coded_columns", False),
            follow_target=node.get("follow_target", False),
            teacher=cls.parse(node["teacher"]) if node.get("teacher") else None,
            node=_without_later_defaults(node),
        )

    @property
    def learner(self) -> Config:
        return self.node.get("learner", LIGHTNING_LEARNER)

    @property
    def encoder(self) -> Config:
        """The settings of its network's encoder, if it has one."""
        return self.node.get("system", {}).get("encoder") or {}

    @property
    def backbone(self) -> str | None:
        """The pretrained network that it fine-tunes."""
        return (
            self.encoder.get("backbone") if self.encoder.get("_target_", "").startswith("shiftlab.") else None
        )

    @property
    def identity(self) -> Config:
        """What is hashed. Batches already say what a method uses, and a newer key counts only if set."""
        silent = {"uses": "learner" not in self.node, "follow_target": not self.follow_target}
        node = {key: value for key, value in self.node.items() if not silent.get(key)}
        return node | {
            "callbacks": {name: each for name, each in node.get("callbacks", {}).items() if each is not None}
        }


@dataclass(frozen=True)
class GoalSpec:
    objective: str = "accuracy"
    classes: list[str] | None = None
    shares: list[float] | None = None

    @classmethod
    def parse(cls, node: Config) -> Self:
        require_choice("objective", node["objective"], ("accuracy", "balanced"))
        classes, shares = node["classes"], node["shares"]
        for name, value in (("classes", classes), ("shares", shares)):
            if value is not None and not (isinstance(value, list) and value):
                raise ValueError(f"goal.{name} is {value!r}; choose a list")
        for share in shares or ():
            require_number("A share", share)
        if shares is not None and not sum(shares):
            raise ValueError("Every share is 0; at least one class must occur")
        return cls(node["objective"], classes and list(map(str, classes)), shares)


@dataclass(frozen=True)
class WandbSpec:
    mode: Literal["offline", "online", "disabled"]
    project: str
    entity: str | None
    group: str
    log_model: bool

    @classmethod
    def parse(cls, node: Config) -> Self:
        """wandb's own variable can hold a run back, but never sends one online."""
        require_choice("wandb.mode", node["mode"], ("offline", "online", "disabled"))
        limit = os.environ.get("WANDB_MODE")
        mode: Any = limit if limit in ("offline", "disabled") and node["mode"] != "disabled" else node["mode"]
        entity = None if node["entity"] is None else str(node["entity"])
        return cls(mode, str(node["project"]), entity, str(node["group"]), node["log_model"])


@dataclass(frozen=True)
class RunSpec:
    scenario: Config
    method: MethodSpec
    seed: int
    budget: str
    ablation: str
    teachers: tuple[str, ...]
    """`sources`, run folders and score files; empty for a method that uses none."""
    goal: GoalSpec
    fold: Config | None
    store: Store
    output_dir: Path
    config_dir: str | None
    device: str
    precision: Any
    threads: int | Literal["auto"]
    jobs_per_gpu: int
    trust_code: bool
    evidence: bool | str
    calibrate: bool
    diagnostics: Config
    wandb: WandbSpec

    @classmethod
    def parse(cls, config: Config) -> Self:
        method = MethodSpec.parse(config["method"])
        for name in (config["scenario"]["name"], method.name):
            if not isinstance(name, str) or not name or name.startswith(".") or set(name) & set("/\\"):
                raise ValueError(
                    f"The name {name!r} becomes a folder; choose one with no slash and no leading dot"
                )
        require_count("seed", config["seed"])
        require_count("jobs_per_gpu", config["jobs_per_gpu"], 1)
        require_choice("evidence", config["evidence"], EVIDENCE_LEVELS)
        require_choice("calibrate", config.get("calibrate", False), (False, True))
        require_choice("trust_code", config["trust_code"], (False, True))
        if config["threads"] != "auto":
            require_count("threads", config["threads"], 1)
        listed = config["teachers"] if isinstance(config["teachers"], list) else [config["teachers"]]
        if method.node.get("starts_from_model") and listed != ["sources"]:
            method = replace(method, uses=method.uses - {"source"} | {"teachers"})
        teachers = tuple(str(each) for each in listed if each is not None and "teachers" in method.uses)
        if "teachers" in method.uses and not teachers:
            raise ValueError("teachers is empty; choose from sources, run folders and files of class scores")
        cache_dir = absolute(config["cache_dir"] or user_cache_path("shiftlab"))
        plain = ("scenario", "seed", "config_dir", "device", "precision", "threads", "jobs_per_gpu")
        return cls(
            method=method,
            budget=config["budget"]["name"],
            ablation=config["ablation"]["name"],
            teachers=teachers,
            goal=GoalSpec.parse(config["goal"]) if "goal" in config else GoalSpec(),
            fold=config.get("fold"),
            calibrate=config.get("calibrate", False),
            store=Store(absolute(config["data_dir"] or cache_dir / "data"), cache_dir),
            output_dir=absolute(config["output_dir"]),
            wandb=WandbSpec.parse(config["wandb"]),
            **{key: config[key] for key in (*plain, "trust_code", "evidence", "diagnostics")},
        )

    @property
    def own_data(self) -> bool:
        """The data is named by paths, where a built-in scenario names `sources` and `target` domains."""
        return "source" in self.scenario

    @property
    def gpu_slots(self) -> Path:
        return self.store.cache_dir / "gpu_slots"

    @property
    def assessed(self) -> bool:
        return bool(self.evidence or self.calibrate)

    @property
    def opens_source(self) -> bool:
        return "source" in self.method.uses or "sources" in self.teachers


def _uses(node: Config) -> frozenset[str]:
    """What is declared, and what the batches draw on: a method may inherit its declaration, or have none."""
    datamodule = node.get("datamodule")
    layouts = ((datamodule or {}).get(key) or {} for key in ("pretrain_batches", "batches"))
    pools = {pool for layout in layouts for part in layout.values() for pool in part["pools"]}
    # A DataModule of the user's own may have no `batches`; it is then given everything.
    opaque = datamodule is not None and "batches" not in datamodule
    unstated = "uses" not in node and pools != {"source"}
    implied = {
        "source": "source" in pools or opaque,
        "target": bool(pools - {"source"}) or unstated or opaque,
        "target_labels": "labeled" in pools or node.get("needs_labels") or unstated,
        "teachers": node.get("teacher"),
    }
    return frozenset({*(node.get("uses") or ()), *(use for use, shown in implied.items() if shown)})


def _without_later_defaults(node: Config) -> Config:
    return {
        key: _without_later_defaults(value) if isinstance(value, dict) else value
        for key, value in node.items()
        if value != LATER_ARGUMENTS.get(key, ...)
    }
