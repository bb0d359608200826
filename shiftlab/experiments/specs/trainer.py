"""What a run asks of Lightning's Trainer."""

from dataclasses import dataclass, field
from typing import Self

from shiftlab.conf.values import Config
from shiftlab.data.errors import require_choice

SET_ELSEWHERE = {
    "callbacks": "use the `callbacks` group",
    "logger": "use the `logger` group",
    "plugins": "a run brings its own",
    "enable_checkpointing": "a run always keeps the checkpoint from which it resumes",
    "default_root_dir": "set output_dir",
    "num_nodes": "a run stays on one machine; for more, use shiftlab.build with your own Trainer",
}
FOR_THE_MAIN_FIT = ("devices", "strategy", "sync_batchnorm", "profiler")


@dataclass(frozen=True)
class TrainerSpec:
    options: Config = field(default_factory=dict)
    """Arguments of the Trainer."""
    callbacks: Config = field(default_factory=dict)
    """Beside the method's own."""
    loggers: Config = field(default_factory=dict)

    @classmethod
    def parse(cls, config: Config) -> Self:
        options, callbacks, loggers = (_set_in(config, key) for key in ("trainer", "callbacks", "logger"))
        if taken := sorted(options.keys() & SET_ELSEWHERE):
            raise ValueError(f"trainer.{taken[0]} cannot be set: {SET_ELSEWHERE[taken[0]]}")
        strategy = str(options.get("strategy", "auto")).removesuffix("_find_unused_parameters_true")
        require_choice("trainer.strategy", strategy, ("auto", "ddp", "ddp_spawn"))
        for key, nodes in (("callbacks", callbacks), ("logger", loggers)):
            if bare := [
                name for name, node in nodes.items() if not isinstance(node, dict) or "_target_" not in node
            ]:
                raise ValueError(f"{key}.{bare[0]} names no class; add +{key}.{bare[0]}._target_=...")
        return cls(options, callbacks, loggers)

    @property
    def identity(self) -> Config:
        """What is hashed. A logger changes no result."""
        return {key: node for key, node in (("trainer", self.options), ("callbacks", self.callbacks)) if node}

    @property
    def writes_logs(self) -> bool:
        return bool(self.callbacks or self.loggers or "profiler" in self.options)

    def for_inner_fits(self) -> Self:
        """Those for calibration and the like, which run on one device and write nothing."""
        return type(self)({key: value for key, value in self.options.items() if key not in FOR_THE_MAIN_FIT})


def _set_in(config: Config, key: str) -> Config:
    node = config.get(key) or {}
    if not isinstance(node, dict):
        raise ValueError(f"{key} is {node!r}; choose a file of that group, or set {key}.NAME")
    return {name: value for name, value in node.items() if value is not None}
