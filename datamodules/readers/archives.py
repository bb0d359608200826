"""Reading archives in place, since the data folder may be read-only."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def tar_members(path: Path) -> Iterator[tuple[PurePosixPath, io.BytesIO]]:
    """Each file of the archive, in one pass, without the hidden ones that macOS adds."""
    with tarfile.open(path, "r|*") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if member.isfile() and not name.name.startswith("."):
                file = archive.extractfile(member)
                assert file is not None
                yield name, io.BytesIO(file.read())
