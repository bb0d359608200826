"""Peak memory of MNIST to MNIST-M with an empty cache. It needs MNIST and BSDS500."""

import resource
import tempfile

from _timing import peak_gigabytes, run

from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell

if __name__ == "__main__":
    data_dir = compose_cell(Composer(), []).spec.store.data_dir
    with tempfile.TemporaryDirectory() as folder:
        # Memory does not grow with the number of steps, so a few suffice.
        short = ("recipe.steps=2", "recipe.pretrain_iterations=100", "recipe.iterations=20")
        run(
            "scenario=mnist_mnistm_built",
            *short,
            f"data_dir={data_dir}",
            f"cache_dir={folder}",
            f"output_dir={folder}",
        )
    print(f"peak {peak_gigabytes(resource.RUSAGE_CHILDREN):.2f} GB")
