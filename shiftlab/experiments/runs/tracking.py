"""wandb as a mirror of the run folder. Whatever goes wrong there, the run goes on."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any, ClassVar, Self

from shiftlab import __version__
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.folder import TRIALS, RunFolder
from shiftlab.experiments.runs.ownership import remove_wandb_files
from shiftlab.files import read_json

STEP = "outer_step"
TRIAL, REPLACED = "trial", "replaced"
"""Tags of the runs that the dashboard leaves out."""
WORD = r"\w+"
START_SECONDS, FINISH_SECONDS = 20.0, 60.0
log = logging.getLogger(__name__)


def final_figures(result: dict[str, Any]) -> dict[str, float]:
    """A result's metrics and the numbers among its details, under the keys that wandb gets."""
    found: dict[str, Any] = {}
    for name, value in result.get("details", {}).items():
        if name == "teachers":
            name = "lambda"
            value = {f"{number} {each['name']}": each["lambda"] for number, each in enumerate(value, 1)}
        parts = value.items() if isinstance(value, dict) else [("", value)]
        # wandb can sort and filter only by plain keys.
        found |= {f"{name}/{'_'.join(re.findall(WORD, str(key)))}".rstrip("/"): each for key, each in parts}
    numbers = {key: value for key, value in found.items() if isinstance(value, int | float)}
    return numbers | result["metrics"] | {"seconds": result["seconds"]}


def has_api_key() -> bool:
    """Older versions of `wandb.login` cannot be told not to ask for one."""
    import wandb
    from wandb.sdk.lib.wbauth import read_netrc_auth

    settings = wandb.setup().settings
    key = settings.api_key or os.environ.get("WANDB_API_KEY") or settings.identity_token_file
    return bool(key or read_netrc_auth(host=settings.base_url))


def _require_an_answer() -> None:
    """Older versions of `wandb.init` wait on a silent server beyond their own time limit."""
    import requests
    import wandb

    # Any answer will do, even the refusal of a certificate that only wandb has been told to trust.
    with suppress(requests.exceptions.SSLError):
        requests.post(f"{wandb.setup().settings.base_url}/graphql", timeout=START_SECONDS)


class WandbMirror:
    server_is_silent: ClassVar[bool] = False
    """Once it is, this process's later jobs do not wait for it again."""

    def __init__(self, cell: Cell, folder: RunFolder, run_id: str, commit: str | None = None) -> None:
        self.cell = cell
        self.folder = folder
        self.run_id = run_id
        self.commit = commit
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
                try:
                    self.run.finish(exit_code=int(error_type is not None))
                except TimeoutError as error:
                    WandbMirror.server_is_silent = True
                    raise TimeoutError("its server fell silent; `wandb sync` sends the rest") from error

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

            pictures = {
                path.stem: wandb.Image(str(path)) for path in sorted(self.folder.figures.glob("*.png"))
            }
            self.run.log(final_figures(result) | pictures | {STEP: self.logged_rows - 1})
            if self.options.log_model and self.folder.model.is_dir():
                self._log_model()
            self._retire_earlier_run()

    def _log_model(self) -> None:
        import wandb

        if self.run.offline:
            # An artifact names its files by absolute paths, which a move breaks. The run's own files travel.
            copy = shutil.copytree(self.folder.model, Path(self.run.dir, "model"))
            self.run.save(copy / "*", base_path=self.run.dir, policy="end")
        else:
            artifact = wandb.Artifact(f"model-{self.run_id}", type="model")
            artifact.add_dir(str(self.folder.model), policy="immutable", skip_cache=True)
            self.run.log_artifact(artifact)

    def _retire_earlier_run(self) -> None:
        """Offline, the earlier run's files go with its folder."""
        earlier = self.folder.final.provenance
        if self.folder.final is not self.folder and earlier.is_file() and not self.run.offline:
            import wandb

            def tag() -> None:
                with suppress(Exception):  # it may never have been online
                    path = f"{self.run.entity}/{self.run.project}/{read_json(earlier)['id']}"
                    run: Any = wandb.Api(timeout=int(START_SECONDS)).run(path)
                    run.tags = [*run.tags, REPLACED]
                    run.update()

            # The public API retries for days.
            (tagging := Thread(target=tag, daemon=True)).start()
            tagging.join(START_SECONDS)

    def _start(self) -> None:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        os.environ.setdefault("WANDB_SILENT", "true")
        online = self.options.mode == "online" and not self.server_is_silent
        # wandb would stop and ask for a key.
        if online and not has_api_key():
            log.warning("wandb has no API key, so this run logs offline; see `wandb login`")
        elif online:
            try:
                _require_an_answer()
                return self._open("online")
            except Exception as error:
                WandbMirror.server_is_silent = True
                log.warning(f"wandb's server could not be used, so runs log offline ({str(error)[:200]})")
        # An offline run cannot be resumed, so it is written afresh from the curves.
        remove_wandb_files(self.folder)
        return self._open("offline")

    def _open(self, mode: Any) -> None:
        import wandb

        cell = self.cell.describe()
        names = {key: cell[key] for key in ("scenario", "method", "seed", "hash", "oracle", "overrides")}
        names |= {key: self.cell.settings[key] for key in ("budget", "ablation")}
        names |= {"commit": self.commit, "version": __version__}
        is_trial = self.cell.spec.output_dir.name == TRIALS
        limits = {
            "init_timeout": START_SECONDS,
            "finish_timeout": FINISH_SECONDS,
            "finish_timeout_raises": True,
        }
        quiet = {"console": "off", "x_disable_stats": True, "x_disable_meta": True, "disable_git": True}
        settings: Any = quiet | (limits if mode == "online" else {})
        self.run = wandb.init(
            id=self.run_id if mode == "online" or not self.server_is_silent else f"{self.run_id}-offline",
            resume="allow" if mode == "online" else None,
            mode=mode,
            dir=self.folder.path,
            project=self.options.project,
            entity=self.options.entity,
            group=f"{self.options.group}-trials" if is_trial else self.options.group,
            tags=[*self.options.tags, TRIAL] if is_trial else [*self.options.tags],
            job_type=os.environ.get("WANDB_JOB_TYPE") or f"{cell['scenario']}/{cell['method']}"[:64],
            name=os.environ.get("WANDB_NAME") or f"{cell['scenario']}/{cell['method']}/seed{cell['seed']}",
            config={**names, "sweep": self.options.group, "settings": self.cell.settings},
            reinit="create_new",
            settings=wandb.Settings(**settings),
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
