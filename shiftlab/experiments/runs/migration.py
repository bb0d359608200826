"""An earlier release's run folder as one of today. The files themselves stay as they are."""

from pathlib import Path
from typing import Any

from shiftlab.conf.values import Config, retargeted, stable_name
from shiftlab.data.reading import as_names

OLD_PHOTO_MODEL = "timm/resnet50.a1_in1k"
WHOLE_TEXTS = 10**9
NO_GOAL = {"objective": "accuracy"} | dict.fromkeys(
    ("classes", "shares", "positive", "threshold", "recall", "cost_ratio")
)


def migrated_record(old: Config) -> Config:
    """Of cell.json or result.json. Its hash stays, so its settings say only what the old ones did."""
    settings = {"calibrate": False} | retargeted(_without_embed(old["settings"]), stable_name)
    settings["goal"] = NO_GOAL | settings.get("goal", {})
    scenario = settings.get("scenario", {})
    if scenario.get("_target_") == "CustomScenario":
        if not scenario.pop("whole_texts", False) and scenario["text_model"] != "tfidf":
            scenario["text_model"] += " (long texts cut)"
        for key in ("text", "categorical", "ignore", "keep", "no_label", "worksheet"):
            scenario[key] = list(as_names(scenario.get(key) or ()))
        settings["scenario"] = {
            key: value
            for key, value in scenario.items()
            if key != "_target_" and (key, value) != ("backbone", "auto")
        }
    classes = {"classes": old["class_names"]} if "class_names" in old else {}
    return old | classes | {"format": 2, "migrated_from": 1, "settings": settings}


def with_todays_keys(node: Any) -> Any:
    """Of a record or a config. Before release 0.7, `sheet` named the labels, and `worksheet` the sheet."""
    if not isinstance(node, dict):
        return node
    renamed = {"sheet": "labels", "worksheet": "sheet"} if "worksheet" in node else {}
    return {renamed.get(key, key): with_todays_keys(value) for key, value in node.items()}


def migrated_config(old: Config, folder: Path, record: Config) -> Config:
    from shiftlab.data.label_cleaning import need_exact_labels  # a report need not wait for these
    from shiftlab.experiments.specs.run import USES, drawn_on

    config = _without_embed(old) | {"evidence": bool(old["evidence"]), "goal": NO_GOAL | old.get("goal", {})}
    scenario, method = config["scenario"], config["method"]
    # What a method used was partly guessed.
    uses = {*method.get("uses", ()), *drawn_on(method)}
    uses |= {"target", "target_labels"} if "uses" not in method and uses != {"source"} else set()
    uses |= {"source", "target"} if "batches" not in (method["datamodule"] or ["batches"]) else set()
    method["uses"] = (
        method["uses"] if uses == set(method.get("uses", ())) else [each for each in USES if each in uses]
    )
    if "source" in scenario:
        scenario["_target_"] = None
        if need_exact_labels(record.get("class_names", ())):
            scenario["exact_labels"] = True
        is_frozen = scenario["kind"] == "features" and not scenario["image_size"] and not _read_pixels(folder)
        if scenario["backbone"] == "auto" and is_frozen:
            scenario["backbone"] = OLD_PHOTO_MODEL
        elif scenario["backbone"] == "auto":
            scenario["backbone"] = "facebook/dinov2-small" if scenario.get("finetune") else "none"
        scenario["text_tokens"] = WHOLE_TEXTS
    return config


def _read_pixels(folder: Path) -> bool:
    model = folder / "model" / "model.json"
    return model.is_file() and b'"step": "images"' in model.read_bytes()


def _without_embed(node: Any) -> Any:
    """Scenarios were handed the function that runs pretrained networks."""
    if isinstance(node, dict):
        embed = {"_target_": "shiftlab.models.pretrained.embed", "_partial_": True}
        return {key: _without_embed(value) for key, value in node.items() if value != embed}
    return list(map(_without_embed, node)) if isinstance(node, list) else node
