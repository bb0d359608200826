"""A scenario: sources, a target, and how the target is split."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from shiftlab.data.errors import Finding, InputError, require_choice, require_count
from shiftlab.data.formats.score_rows import ScoredData
from shiftlab.data.images.decoding import conform
from shiftlab.data.rows import UNLABELED, Block, Rows, RowSource, plain_blocks, spread
from shiftlab.data.target import Target
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.rows import concatenate, require_finite
from shiftlab.datamodules.splitting.draw import Draw, thin
from shiftlab.datamodules.splitting.split import Split, TrainingData, Truth
from shiftlab.datamodules.store import Store

KINDS = ("images", "counts", "features")
VALIDATED_ROWS = 1000


class Scenario:
    """Building one opens no file. Sources are read only when a method asks for them."""

    def __init__(
        self,
        name: str,
        kind: str,
        sources: Sequence[Domain],
        target: Domain,
        image_shape: Sequence[int] | None = None,
        source_validation_rows: int = 0,
        **settings: Any,
    ) -> None:
        require_choice("scenario.kind", kind, KINDS)
        require_count("scenario.source_validation_rows", source_validation_rows)
        self.name = name
        self.kind = kind
        self.sources = list(sources)
        self.target = target
        self.class_names = list(target.class_names)
        self.image_shape = image_shape
        self.source_validation_rows = source_validation_rows
        # The other settings, such as `backbone`, are there for the domains' configs to refer to.
        self.draw = Draw(
            **{field.name: settings[field.name] for field in fields(Draw) if field.name in settings}
        )
        for source in self.sources:
            if list(source.class_names) != self.class_names:
                raise InputError(
                    f"{source.name} and {target.name} do not list the same classes in the same order"
                )

    @property
    def classes(self) -> list[Any]:
        """The classes in the type that the user's labels had."""
        return self.class_names

    @property
    def label(self) -> Target:
        return Target(self.class_names, self.classes)

    def domains(self, with_source: bool) -> list[Domain]:
        return [*(self.sources if with_source else []), self.target]

    def blocks(self, rows: Rows) -> tuple[Block, ...]:
        if self.kind == "counts":
            return (Block("counts", rows.inputs.shape[1]),)
        if any(step["step"] == "backbone" for step in self.target.preprocessing()):
            return (Block("embedding", rows.inputs.shape[1]),)
        return plain_blocks(rows.inputs)

    def scored_data(self, positive: str | None) -> ScoredData:
        """What helps to read a score file of the target's rows."""
        return ScoredData(positive=positive)

    def findings(self) -> list[Finding]:
        """What is amiss in the data, the gravest first."""
        return []

    def remembered(self) -> dict[str, Any]:
        """What a saved model keeps of how its files were read, and of what they held."""
        return {}

    def source_rows(self, source: Domain, store: Store) -> Rows:
        return self._prepare(source.train(store), source)

    def source_validation(self, split: Split, store: Store) -> dict[str, Rows]:
        """The rows that were held out of the source, or else some of its own test part.

        If there are neither, some of its training rows stand in, under a name that says so.
        """
        if split.truth.source_validation is not None:
            return {"source_validation": split.truth.source_validation}
        tests = [(each, each.test(store)) for each in self.sources if each.name != self.target.name]
        parts, name = [self._prepare(rows, each) for each, rows in tests if rows], "source_validation"
        if not parts:
            parts, name = [self.source_rows(each, store) for each in self.sources], "source_training"
        samples = [rows.take(np.sort(spread(len(rows), VALIDATED_ROWS))) for rows in parts]
        return {name: concatenate(samples)} if samples else {}

    def split(self, store: Store, seed: int, with_source: bool) -> Split:
        # A stream for each draw, so that changing one setting leaves the other draws as they were.
        for_shares, for_labeled, for_unlabeled, for_test, for_source = np.random.default_rng(seed).spawn(5)
        rows = self._prepare(self.target.train(store), self.target)
        shares = self.draw.class_shares(len(self.class_names), for_shares)
        labeled = self.draw.labeled(rows.labels, self.class_names, for_labeled)
        unlabeled = self.draw.unlabeled(rows.labels, labeled, shares, for_unlabeled)
        held = unlabeled[:0]
        if rows.groups is None:
            validation, held_out = np.sort(self.draw.validation(unlabeled)), None
        else:
            held = self.draw.held_out(unlabeled, labeled, rows.groups, for_unlabeled)
            validation, held_out, unlabeled = held[:0], rows.take(held), np.setdiff1d(unlabeled, held)
        positions = np.union1d(labeled, unlabeled)
        if not len(positions):
            raise InputError(
                f"The draw from {self.target.name} holds no row; raise scenario.unlabeled_per_class"
            )

        test_file = self.target.test(store)
        takes_all = self.draw.unlabeled_per_class is None and self.draw.unlabeled_share == 1
        transductive = test_file is None and takes_all and self.draw.target_rows is None
        if test_file is not None:
            test_file = self._prepare(test_file, self.target)
            test = thin(test_file.labels, np.arange(len(test_file)), shares, for_test)
        elif transductive:
            test = _without_repeats(rows, np.sort(unlabeled), np.union1d(labeled, validation))
        else:
            unused = _without_repeats(rows, np.arange(len(rows)), np.union1d(positions, held))
            test = thin(rows.labels, unused, shares, for_test)
        if not len(test):
            raise InputError(f"No row of {self.target.name} is left for testing; draw fewer for training")

        granted = np.full(len(rows), UNLABELED)
        granted[labeled] = rows.labels[labeled]
        subsets = _subsets(self.target, len(rows), test_file)
        source = source_validation = None
        if with_source:
            if not self.sources:
                raise InputError(f"This method trains on source rows, and {self.name} has no source")
            parts = [self.source_rows(domain, store) for domain in self.sources]
            for domain, part in zip(self.sources, parts, strict=True):
                subsets += _subsets(domain, len(part), None)
                if part.inputs.shape[1:] != rows.inputs.shape[1:]:
                    raise InputError(
                        f"Rows of {domain.name} have the shape {part.inputs.shape[1:]}, "
                        f"but those of {self.target.name} have {rows.inputs.shape[1:]}"
                    )
            source, source_validation = self._hold_out(concatenate(parts), for_source)
        described = self.target.blocks(rows, store) or self.blocks(rows)
        return Split(
            TrainingData(source, replace(rows, labels=granted).take(positions), described=described),
            Truth(
                rows.labels[positions],
                np.searchsorted(positions, validation),
                (rows if test_file is None else test_file).take(test),
                source_validation,
                held_out,
            ),
            target_file=replace(rows, labels=np.full(len(rows), UNLABELED)),
            target_positions=positions,
            test_positions=test,
            test_in_target_file=test_file is None,
            transductive=transductive,
            subsets=subsets,
        )

    def _prepare(self, rows: Rows, domain: Domain) -> Rows:
        if isinstance(rows.inputs, RowSource):
            return rows  # checking them would read them all from disk
        if self.image_shape is not None:
            return replace(rows, inputs=conform(rows.inputs, self.image_shape))
        require_finite(rows, domain.name)
        return (
            rows
            if self.kind == "images"
            else replace(rows, inputs=rows.inputs.astype(np.float32, copy=False))
        )

    def _hold_out(self, source: Rows, random: np.random.Generator) -> tuple[Rows, Rows | None]:
        if not self.source_validation_rows:
            return source, None
        if self.source_validation_rows > len(source) - 2:
            raise ValueError(f"scenario.source_validation_rows is too large; choose 0 to {len(source) - 2}")
        held, kept = np.split(random.permutation(len(source)), [self.source_validation_rows])
        return source.take(np.sort(kept)), source.take(np.sort(held))


def _without_repeats(rows: Rows, candidates: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The candidates that are neither a used row nor an exact repeat of one."""
    identities = np.arange(len(rows)) if rows.digests is None else rows.digests
    return candidates[~np.isin(identities[candidates], identities[used])]


def _subsets(domain: Domain, train_rows: int, test: Rows | None) -> list[str]:
    if domain.official_rows is None:
        return []
    found = [("training", train_rows), *([] if test is None else [("test", len(test))])]
    return [
        f"{domain.name} has {count:,} of the official {official:,} {part} rows"
        for (part, count), official in zip(found, domain.official_rows, strict=False)
        if count != official
    ]
