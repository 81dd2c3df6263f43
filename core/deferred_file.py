"""A file for HDF5 to write through. That library cannot close a file after a failed write, and then crashes."""

import io
from typing import Any


class DeferredErrorFile(io.FileIO):
    """Every write seems to succeed. The first that did not is raised by `check`, and on leaving the `with` block."""

    _error: OSError | None = None

    def write(self, content: Any) -> int:
        rest = whole = memoryview(content).cast("B")
        try:
            while len(rest) and not self._error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._error = error.with_traceback(None)
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self._error = self._error or error
        return size or 0

    def check(self) -> None:
        if self._error:
            raise self._error

    def __exit__(self, *error: Any) -> None:
        self.close()
        self.check()
