"""Methods and scenarios under the names that papers give them. Any other name stays as it is."""

import re

METHODS = {
    **{name: name.upper() for name in ("atda", "dann", "drcn", "dsn", "gdsda", "mmd", "vfae")},
    **{name: name.upper() for name in ("adda", "cdan", "coral", "jan", "mcc", "mcd", "mdd", "shot")},
    "adabn": "AdaBN",
    "atda_plus": "ATDA+",
    "boosted_trees": "Boosted trees",
    "committee": "Committee",
    "fixmatch": "FixMatch",
    "gdsda_grid": "GDSDA, grid search",
    "gdsda_plus": "GDSDA+",
    "knn_ad": "kNN-Ad",
    "logistic": "Logistic regression",
    "no_transfer": "No transfer",
    "self_training": "Self-training",
    "source_only": "Source only",
    "source_only_plus": "Source only+",
    "source_plus_labels": "Source and target labels",
    "student": "Student",
    "target_only": "Target only",
    "teacher_only": "Teacher only",
}
ABLATIONS = {
    "no_bn": "without batch normalisation",
    "no_weight_constraint": "without the weight constraint",
    "one_head": "with one head",
    "stop_labeler_gradient": "without the labellers' gradient",
    "stop_target_gradient": "without the target head's gradient",
}
DOMAINS = {
    **{name: name.upper() for name in ("dslr", "dvd", "gtsrb", "mnist", "svhn", "usps")},
    **{name: name.title() for name in ("amazon", "books", "electronics", "kitchen", "webcam")},
    **{name: name.title() for name in ("art", "cartoon", "photo", "sketch", "clipart", "product")},
    **{name: name.title() for name in ("real", "synthetic")},
    **{"mnistm": "MNIST-M", "mnistm_built": "MNIST-M (rebuilt)", "multi": "DSLR + Webcam"},
    **{"fontdigits": "Font digits", "syndigits": "SYN DIGITS", "printed": "Printed"},
    **{"drawnsigns": "Drawn signs", "synsigns": "SYN SIGNS", "handwritten": "Handwritten"},
}


def row_title(name: str) -> str:
    method, *words = re.split(r"([ ,])", name)
    return "".join([METHODS.get(method, method), *(ABLATIONS.get(word, word) for word in words)])


def scenario_title(name: str) -> str:
    source, _, target = re.sub(r"^(amazon|office|office31|officehome|pacs|visda)_", "", name).partition("_")
    if source in DOMAINS and target in DOMAINS:
        return f"{DOMAINS[source]} → {DOMAINS[target]}"
    return "Average" if name == "average" else name
