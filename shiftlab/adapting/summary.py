"""What an `adapt` run read, did and found, in plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from shiftlab.assessment.record import Assessment
from shiftlab.assessment.statements import as_lines, shortlist, statements
from shiftlab.data.errors import setting
from shiftlab.experiments.specs.run import DEFAULT_METHOD, METHOD_FOR_MODELS
from shiftlab.experiments.training.committee_learner import AS_GIVEN


class Opening(NamedTuple):
    """What is said before the training."""

    read: dict[str, str]
    cautions: Sequence[str]

    def lines(self) -> list[str]:
        return [*as_lines(self.read), *(f"Warning: {each}" for each in self.cautions)]


@dataclass(frozen=True)
class Summary:
    opening: Opening
    assessment: Assessment
    method: str
    rows_to_label: int
    """0 if the model needs no more labels to be judged."""
    teachers: Sequence[str] = ()
    """Those whose scores the saved model needs."""
    has_label_page: bool = False

    @property
    def found(self) -> dict[str, str]:
        """By their headings."""
        next_step = (
            f"label any of the {self.rows_to_label} new rows of to_label.csv, "
            f"and give that file to {setting('labels')}."
        )
        if self.has_label_page:
            next_step += " The page to_label.html shows them one by one, and saves that file."
        whose = (
            "the model in use" if len(self.teachers) == 1 else f"{len(self.teachers)} models, in their order"
        )
        needs = (
            f"to predict new rows, the saved model takes their scores from {whose}, in {setting('current')}."
        )
        return (
            statements(self.assessment)
            | ({"Needs": needs} if self.teachers else {})
            | ({"Next": next_step} if self.rows_to_label else {})
        )

    @property
    def findings(self) -> list[str]:
        return [each.text for each in self.assessment.findings]

    @property
    def warnings(self) -> list[str]:
        return [*self.findings, *self.opening.cautions]

    def lines(self) -> list[str]:
        said = as_lines({"Method": self.method} | self.found)
        return [*self.opening.lines(), *said, *shortlist(self.findings, "the report")]


def describe_method(name: str, details: dict[str, Any], finetunes: bool) -> str:
    members, views = (details.get(key, {}) for key in ("members", "views"))
    if finetunes:
        return f"{name}, with which the pretrained network itself learns from your images."
    if name == "atda_plus":
        return "atda_plus, a small network that teaches itself on the target's images or rows."
    if name == METHOD_FOR_MODELS:
        return _student(members)
    if name == DEFAULT_METHOD and "agreement" not in details and "atda_plus" not in members:  # a quantity
        has_students = any(each.endswith("student") for each in members)
        return (
            _student(members)
            if has_students
            else f"a vote of {len(members)} models, each by its merit on the source."
        )
    if name == DEFAULT_METHOD and "views" not in details and "atda_plus" not in members:
        line = "a linear model of the embeddings, which taught itself on the target's surest rows."
        if names := details.get("names"):
            return (
                f"{line} By how well they label the source, the classes' names got {names:.0%} of their say."
            )
        return line
    if len(members) < 2:
        return f"{name}."
    line = (
        f"a vote of {len(members)} models that guess differently at what changed. "
        f"They agree on {details['agreement']:.0%} of the rows."
    )
    if views and (rescaled := 1 - views.get(AS_GIVEN, 0)) >= 0.005:
        return f"{line} {rescaled:.0%} of the vote put the target's numbers on the source's scale."
    return line


def _student(members: dict[str, float]) -> str:
    if corrected := [say for name, say in members.items() if name.endswith("student")]:
        return (
            "small students correct the model with your labels. By how well each predicts a label that it "
            f"has not learnt, they got {sum(corrected):.0%} of the vote."
        )
    kept = "the model as it is" if len(members) == 1 else f"the mean of the {len(members)} models"
    return f"{kept}, since no label teaches it anything."
