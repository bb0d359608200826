"""Messages in the words of the commands' options."""

import re

OPTIONS = (
    *("label", "text", "categorical", "ignore", "id", "decimal", "dates", "encoding", "skip_unreadable"),
    *("backbone", "image_size", "text_model", "keep", "no_label", "exact_labels"),
)
OPTION_NAMES = {
    "scenario.use_target_labels": "--target-labels train",
    "scenario.worksheet": "--sheet",
    **{f"scenario.{key}": f"--{key.replace('_', '-')}" for key in OPTIONS},
}


def in_options(message: str) -> str:
    return re.sub(r"\bscenario\.\w+", lambda key: OPTION_NAMES.get(key[0], key[0]), message)
