"""A collection holds its sources' text, so nobody may read it who could not read those."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from dendrosearch.base.progress import log

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO


class Privacy:
    """Closes a folder as soon as a private source is met, before any of its text is written.

    Each permission is taken away only once, so an owner who gives it back is not overruled.
    """

    def __init__(self, folder: Path, withheld: int) -> None:
        self.folder, self.withheld = folder, withheld
        self._seen: dict[str, int] = {}  # what each folder above a source withholds
        self._around = set(map(str, folder.resolve().parents))  # these guard the collection too
        self._group = folder.stat().st_gid

    def follow(self, source: str) -> None:
        with suppress(OSError):  # reading it will find the fault
            status = os.stat(source)  # noqa: PTH116 (for each of a folder's files)
            if not stat.S_ISREG(status.st_mode):
                return
            above = self._of_folder(source.rpartition(os.sep)[0])
            if new := (self._denied(status, stat.S_IROTH) | above) & ~self.withheld:
                self.withheld |= new
                if self.folder.stat().st_mode & new:
                    self._close(self.folder, new)
                    log.info("Others cannot read %s, so they cannot read the collection.", source)

    def protect(self, names: list[str]) -> None:
        """Files keep their privacy even if they are copied out of the folder."""
        for name in names if (bits := self.withheld & ~self.folder.stat().st_mode) else ():
            with suppress(PermissionError, FileNotFoundError):  # it is another user's, or lost
                self._close(self.folder / name, bits)

    def _of_folder(self, path: str) -> int:
        if path not in self._seen:
            real = Path(path or os.sep).resolve()
            folders = (each for each in (real, *real.parents) if str(each) not in self._around)
            denied = [self._denied(each.stat(), stat.S_IXOTH) for each in folders]
            self._seen[path] = max(denied, default=0)
        return self._seen[path]

    def _denied(self, status: os.stat_result, needed: int) -> int:
        if status.st_mode & needed:
            return 0
        is_shared = status.st_mode & needed << 3 and status.st_gid == self._group
        return OTHERS if is_shared else GROUP | OTHERS

    @staticmethod
    def _close(path: Path, bits: int) -> None:
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~bits)
