"""Whether a distilled student still has to do with its teachers and its labels."""

import numpy as np
from scipy.special import softmax

from shiftlab.data.rows import UNLABELED

FEWEST_LABELS, MOST_DEPARTURE, LEAST_FIT = 10, 0.25, 0.5


def student_warnings(predicted: np.ndarray, teacher_scores: np.ndarray, labels: np.ndarray) -> list[str]:
    """For the target's rows, with the teachers' logits as (rows, teachers, classes)."""
    taught = softmax(teacher_scores, 2).mean(1).argmax(1)
    known, departure = labels != UNLABELED, np.mean(predicted != taught)
    right, teachers_right = (np.sum(each == labels) for each in (predicted, taught))
    # A student that mends its teachers' mistakes on the labelled rows has reason to leave them.
    if departure > MOST_DEPARTURE and right <= teachers_right:
        return [
            f"The student disagrees with its teachers on {departure:.0%} of the target, and no label shows "
            "that it is better. Compare it with method=teacher_only."
        ]
    if known.sum() >= FEWEST_LABELS and right < LEAST_FIT * known.sum():
        return [
            f"The student gets only {right} of its own {known.sum()} labelled rows right, since its teachers "
            "outweigh them. Compare it with method=no_transfer and method=gdsda_plus."
        ]
    return []
