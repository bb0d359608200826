import pytest

from shiftlab.callbacks.clean_finish import CleanFinish
from tests.support import fit
from tests.systems.test_atda import make_system, part


@pytest.mark.parametrize(("share", "augmented_batches"), [(0, 8), (0.25, 6), (1, 0)])
def test_the_last_share_of_the_batches_is_not_augmented(share, augmented_batches):
    seen = []
    system = make_system(augmentation=lambda inputs: seen.append(inputs) or inputs)
    fit(system, [{"labelers": part(8)}] * 4, [CleanFinish(share)], steps=1)
    assert len(seen) == augmented_batches
