"""The sites, devices or periods within a user's source."""

import numpy as np
import pandas as pd

from shiftlab.data.cells.categories import categories
from shiftlab.data.errors import InputError, setting
from shiftlab.data.opened import OwnData
from shiftlab.data.table import folded, listed, natural_key

FEWEST_ROWS = 20


def source_domains(data: OwnData) -> np.ndarray | None:
    """Each source row's, in its first spelling; empty for a gap. None if the user has named no column."""
    if (name := data.reading.domain) is None:
        return None
    option, tables = setting("domain"), [data.open(each).table for each in data.sources]
    if not tables:
        raise InputError(f"{option} divides the rows of a source, and there is none; leave it out")
    if folded(name) == folded(data.label_name or ""):
        raise InputError(f"'{name}' is the label; {option} needs a column of sites, devices or periods")
    cells, keys = list[str](), list[str]()
    for origin, table in zip(data.sources, tables, strict=True):
        if table is None:
            raise InputError(f"{option} names a column, but {origin} is {data.open(origin).form}")
        spellings, own = categories(table, table.require(name))
        cells += table.text(table.require(name)).tolist()
        keys += np.array(own, object)[spellings].tolist()
    found = np.where(np.array(keys, object) == "", "", pd.Series(cells).groupby(keys).transform("first"))
    if len(names := sorted(set(found) - {""})) < 2:
        holds = f"only the domain '{names[0]}'" if names else "no value"
        raise InputError(f"The column '{name}' holds {holds}, so none can be held out; leave out {option}")
    if not testable(found, np.concatenate([data.labels(each, True) for each in data.sources])):
        raise InputError(
            f"No domain of the column '{name}' ({listed(names, 3)}) can be held out. That takes "
            f"{FEWEST_ROWS} rows in it, and as many of two classes outside it; group the rows more coarsely"
        )
    return found


def testable(domains: np.ndarray, labels: np.ndarray) -> list[str]:
    """Those that are large enough to be scored, and leave enough to learn from."""
    sizes = pd.Series(domains).value_counts().drop("", errors="ignore")
    large = sizes.index[(sizes >= FEWEST_ROWS) & (len(domains) - sizes >= FEWEST_ROWS)]
    # A class that lies wholly in one domain goes with it.
    homes = pd.Series(domains).groupby(labels).agg(["first", "nunique"])
    lost = homes["first"][homes["nunique"] == 1].value_counts()
    return sorted((name for name in large if len(homes) - lost.get(name, 0) >= 2), key=natural_key)
