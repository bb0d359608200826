"""wandb as a mirror of the run folder. Whatever goes wrong there, the run goes on."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from shiftlab.runs.cell import Cell
from shiftlab.runs.folder import RunFolder

STEP = "outer_step"
log = logging.getLogger(__name__)


class WandbMirror:
    def __init__(self, cell: Cell, folder: RunFolder, run_id: str) -> None:
        self.cell = cell
        self.folder = folder
        self.run_id = run_id
        self.options = cell.spec.wandb
        self.run: Any = None
        self.logged_rows = 0
        self.failed = False

    def __enter__(self) -> Self:
        if self.options.mode != "disabled":
            with self._guard():
                self._start()
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if self.run is not None:
            # Without this, the jobs of a sweep would merge into one run.
            with self._guard():
                self.run.finish(exit_code=int(error_type is not None))

    def log_curves(self, rows: list[dict[str, float]]) -> None:
        """Sends the rows that wandb lacks: after a resume, the earlier ones too."""
        if self.run is None or self.failed:
            return
        with self._guard():
            for row in rows[self.logged_rows :]:
                self.run.log({STEP if name == "step" else name: value for name, value in row.items()})
            self.logged_rows = len(rows)

    def log_result(self, result: dict[str, Any]) -> None:
        if self.run is None or self.failed:
            return
        with self._guard():
            import wandb

            figures = {
                path.stem: wandb.Image(str(path)) for path in sorted(self.folder.figures.glob("*.png"))
            }
            final = {STEP: self.logged_rows - 1, "seconds": result["seconds"]}
            self.run.log(result["metrics"] | figures | final)
            if self.options.log_model and self.folder.model.is_dir():
                artifact = wandb.Artifact(f"model-{self.run_id}", type="model")
                artifact.add_dir(str(self.folder.model))
                self.run.log_artifact(artifact)

    def _start(self) -> None:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        mode = self.options.mode
        # wandb would stop and ask for a key.
        if mode == "online" and not wandb.login(prompt=False, verify=False):
            log.warning("wandb has no API key, so this run logs offline; see `wandb login`")
            mode = "offline"
        if mode == "offline":
            # An offline run cannot be resumed, so it is written afresh from the curves.
            shutil.rmtree(self.folder.path / "wandb", ignore_errors=True)
        cell = self.cell.describe()
        names = {key: cell[key] for key in ("scenario", "method", "seed", "hash", "oracle")}
        names |= {key: self.cell.settings[key] for key in ("budget", "ablation")}
        self.run = wandb.init(
            id=self.run_id,
            resume="allow" if mode == "online" else None,
            mode=mode,
            dir=self.folder.path,
            project=self.options.project,
            entity=self.options.entity,
            group=self.options.group,
            job_type=f"{cell['scenario']}/{cell['method']}"[:64],
            name=f"{cell['scenario']}/{cell['method']}/seed{cell['seed']}",
            config={**names, "sweep": self.options.group, "settings": self.cell.settings},
            reinit="create_new",
            settings=wandb.Settings(
                console="off", x_disable_stats=True, x_disable_meta=True, disable_git=True
            ),
        )
        if self.run.resumed:
            self.logged_rows = int(self.run.summary.get(STEP, -1)) + 1
        self.run.define_metric("*", step_metric=STEP)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed = True
            log.warning(f"wandb failed ({error}); the run's own folder is complete without it")
