"""A run as typed, checked objects. Both doors parse their plain config into these, and it is stored."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self

from shiftlab.conf.values import Config, absolute, read_conf
from shiftlab.data.errors import require_choice, require_count, require_number, require_positive
from shiftlab.data.raw import Raw
from shiftlab.datamodules.own.settings import OwnSettings
from shiftlab.datamodules.store import Store
from shiftlab.experiments.specs.trainer import TrainerSpec

USES = ("source", "target", "target_labels", "teachers")
DEFAULT_METHOD, METHOD_FOR_MODELS = "committee", "student"
"""For a user's own data, with a source and without."""
RULES = {"threshold": "threshold", "recall": "recall", "cost_ratio": "cost ratio"}
ORACLES = (None, "target_labels", "test_labels")
WANDB_OTHER_MODES = {"dryrun": "offline", "run": "online", "shared": "online"}
LIGHTNING_LEARNER = {"_target_": "shiftlab.experiments.training.lightning_learner.LightningLearner"}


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
        uses = node.get("uses", ["source"])
        for use in uses if isinstance(uses, list) else [uses]:
            require_choice("entry of method.uses", use, USES if isinstance(uses, list) else [f"[{use}]"])
        _require_declared(node, uses)
        require_choice("method.oracle", node.get("oracle"), ORACLES)
        require_choice("follow_target", node.get("follow_target", False), (False, True))
        require_count("steps", node.get("steps", 0))
        declared_logs(node)
        return cls(
            name=node.get("name", "teacher"),
            kinds=tuple(node.get("kinds", ())),
            uses=frozenset(uses),
            needs_labels=node.get("needs_labels", False),
            oracle=node.get("oracle"),
            mixed_precision=node.get("mixed_precision", False),
            steps=node.get("steps", 0),
            coded_columns=node.get("coded_columns", False),
            follow_target=node.get("follow_target", False),
            teacher=cls.parse(node["teacher"]) if node.get("teacher") else None,
            node=node,
        )

    @property
    def learner(self) -> Config:
        return self.node.get("learner", LIGHTNING_LEARNER)

    @property
    def keeps_teachers(self) -> bool:
        """They are a part of its model; see training/kept_teachers.py."""
        return bool(self.node.get("keeps_teachers"))

    @property
    def encoder(self) -> Config:
        """The settings of its network's encoder, if it has one."""
        return self.node.get("system", {}).get("encoder") or {}

    @property
    def backbone(self) -> str | None:
        """The pretrained network that it fine-tunes on pixels."""
        is_ours = self.encoder.get("_target_", "").startswith("shiftlab.")
        return self.encoder.get("backbone") if is_ours and not self.encoder.get("last_blocks") else None

    @property
    def identity(self) -> Config:
        """What is hashed. A callback that is null is absent from the run, and `logs` only places panels."""
        callbacks = {name: each for name, each in self.node.get("callbacks", {}).items() if each is not None}
        member = {"member": _without_logs(self.node["member"])} if self.node.get("member") else {}
        return _without_logs(self.node) | {"callbacks": callbacks} | member


def _without_logs(method: Config) -> Config:
    return {key: value for key, value in method.items() if key != "logs"}


@dataclass(frozen=True)
class GoalSpec:
    objective: str = "accuracy"
    classes: list[str] | None = None
    shares: list[float] | None = None
    positive: str | None = None
    threshold: float | None = None
    recall: float | None = None
    cost_ratio: float | None = None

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
        positive, rules = node["positive"], {name: node[name] for name in RULES if node[name] is not None}
        _require_one_rule(positive, rules, node["objective"])
        positive = None if positive is None else str(positive)
        rules = {name: float(value) for name, value in rules.items()}
        return cls(node["objective"], classes and list(map(str, classes)), shares, positive, **rules)


def _require_one_rule(positive: Any, rules: Config, objective: str) -> None:
    for name, value in rules.items():
        require_positive(f"The {RULES[name]}", value)
        if name != "cost_ratio" and value >= 1:
            raise ValueError(f"The {name} is {value:g}; choose a fraction between 0 and 1, such as 0.8")
    named = [f"a {RULES[name]}" for name in rules]
    if objective == "balanced":
        named.append("the balanced objective")
    if len(named) > 1 and rules:
        raise ValueError(f"Give {named[0]} or {named[1]}, since each decides which rows are flagged")
    if rules and positive is None:
        raise ValueError(f"For {named[0]}, name the positive class too: the one whose rows are flagged")
    if positive is not None and objective == "balanced":
        raise ValueError("Give a positive class or the balanced objective, since each sets the model's rule")


@dataclass(frozen=True)
class WandbSpec:
    mode: Literal["offline", "online", "disabled"]
    project: str = "shiftlab"
    entity: str | None = None
    group: str = "runs"
    tags: tuple[str, ...] = ()
    log_model: bool = False

    @classmethod
    def parse(cls, node: Config) -> Self:
        """A value may come from one of wandb's variables, where an empty text means none."""
        named = str(node["mode"]) or "offline"
        mode: Any = WANDB_OTHER_MODES.get(named, named)
        require_choice("wandb.mode", mode, ("offline", "online", "disabled"))
        given = {key: value for key, value in node.items() if value not in (None, "")}
        names = {key: str(given[key]) for key in ("project", "entity", "group") if key in given}
        listed = given.get("tags", [])
        tags = (
            str(each).strip() for each in (listed if isinstance(listed, list) else str(listed).split(","))
        )
        return cls(mode, **names, tags=tuple(filter(None, tags)), log_model=node.get("log_model", False))


@dataclass(frozen=True)
class RunSpec:
    scenario: Config
    own: OwnSettings | None
    """If the scenario is a user's own data."""
    method: MethodSpec
    budget: str
    ablation: str
    teachers: tuple[str | Raw, ...]
    """`sources`, run folders and tables of scores; empty for a method that uses none."""
    goal: GoalSpec
    store: Store
    output_dir: Path
    wandb: WandbSpec
    seed: int = 0
    evidence: bool = False
    calibrate: bool = False
    fold: Config | None = None
    diagnostics: Config = field(default_factory=dict)
    trainer: TrainerSpec = field(default_factory=TrainerSpec)
    config_dir: str | None = None
    trust_code: bool = False
    private: bool = False
    """Whether its result may quote none of the user's data."""
    device: str = "auto"
    precision: Any = "auto"
    threads: int | Literal["auto"] = "auto"
    jobs_per_gpu: int = 1

    def __post_init__(self) -> None:
        for name in (self.scenario["name"], self.method.name):
            if not isinstance(name, str) or not name or name.startswith(".") or set(name) & set("/\\"):
                raise ValueError(
                    f"The name {name!r} becomes a folder; choose one with no slash and no leading dot"
                )
        require_count("seed", self.seed)
        require_count("jobs_per_gpu", self.jobs_per_gpu, 1)
        for name in ("evidence", "calibrate", "trust_code"):
            require_choice(name, getattr(self, name), (False, True))
        if self.threads != "auto":
            require_count("threads", self.threads, 1)
        if "teachers" in self.method.uses and not self.teachers:
            raise ValueError("teachers is empty; choose from sources, run folders and files of class scores")

    @classmethod
    def parse(cls, config: Config) -> Self:
        """It needs a `scenario`, a `method` and `wandb`."""
        method, listed = MethodSpec.parse(config["method"]), config.get("teachers", ["sources"])
        listed = listed if isinstance(listed, list) else [listed]
        if method.node.get("starts_from_model") and listed != ["sources"]:
            method = replace(method, uses=method.uses - {"source"} | {"teachers"})
        own = OwnSettings.of(config["scenario"]) if "source" in config["scenario"] else None
        entries = (each if isinstance(each, Raw) else str(each) for each in listed if each is not None)
        typed = {
            "scenario": config["scenario"] if own is None else own.paths() | own.values(),
            "own": own,
            "method": method,
            "budget": config.get("budget", {}).get("name", "quick"),
            "ablation": config.get("ablation", {}).get("name", "none"),
            "teachers": tuple(entries) if "teachers" in method.uses else (),
            "goal": GoalSpec.parse(config["goal"]) if "goal" in config else GoalSpec(),
            "store": Store.of(config.get("data_dir"), config.get("cache_dir")),
            "output_dir": absolute(config.get("output_dir", "outputs")),
            "wandb": WandbSpec.parse(config["wandb"]),
            "trainer": _trainer_of(method, TrainerSpec.parse(config)),
        }
        return cls(**{each.name: config[each.name] for each in fields(cls) if each.name in config} | typed)

    @property
    def gpu_slots(self) -> Path:
        return self.store.cache_dir / "gpu_slots"

    @property
    def assessed(self) -> bool:
        return self.evidence or self.calibrate

    @property
    def opens_source(self) -> bool:
        return "source" in self.method.uses or "sources" in self.teachers


def _trainer_of(method: MethodSpec, asked: TrainerSpec) -> TrainerSpec:
    """As much of it as the method can use."""
    if "learner" not in method.node:
        return asked
    return asked.for_inner_fits() if method.node.get("member") else TrainerSpec()


def declared_logs(method: Config) -> list[tuple[str, str]]:
    """Each section of the dashboard with each of its keys, in which `*` stands for any text."""
    logs = method.get("logs", {})
    if not isinstance(logs, dict) or not all(isinstance(keys, list) for keys in logs.values()):
        raise ValueError(f"method.logs is {logs!r}; give each section a list, as in {{Training: [loss]}}")
    own = [(str(section), str(key)) for section, keys in logs.items() for key in keys]
    return own + (declared_logs(method["member"]) if method.get("member") else [])


def drawn_on(method: Config) -> set[str]:
    """The entries of USES that a method's batches and teacher show."""
    layouts = ((method.get("datamodule") or {}).get(key) or {} for key in ("pretrain_batches", "batches"))
    pools = {pool for layout in layouts for part in layout.values() for pool in part["pools"]}
    shown = {
        "source": "source" in pools,
        "target": pools - {"source"},
        "target_labels": "labeled" in pools or method.get("needs_labels"),
        "teachers": method.get("teacher"),
    }
    return {use for use, is_shown in shown.items() if is_shown}


def _require_declared(method: Config, uses: list[str]) -> None:
    """A comparison would otherwise test a method on labels that it has learnt."""
    if undeclared := sorted(drawn_on(method) - set(uses)):
        raise ValueError(
            f"{method.get('name', 'The teacher')} draws on {undeclared[0]}; add that to its `uses`"
        )


def plain_method(name: str) -> Config:
    """What Hydra composes for one of the two on a table, where no network sits and so no recipe is needed."""
    own = {key: value for key, value in read_conf(f"method/{name}").items() if key != "defaults"}
    without_network = {"mixed_precision": False} | ({"member": None} if "member" in own else {})
    return read_conf("config")["method"] | own | without_network
