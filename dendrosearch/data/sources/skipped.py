"""What reading left out or held back, to be said once at the end."""

from dataclasses import dataclass, field

from dendrosearch.base.errors import InputError, counted
from dendrosearch.base.progress import log
from dendrosearch.data.documents import Document


@dataclass
class Notes:
    skips_bad: bool
    skipped: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # files that may hold more than they gave
    passed_over: list[str] = field(default_factory=list)
    test_files: list[str] = field(default_factory=list)  # of topics and judgments
    column_choices: dict[str, None] = field(default_factory=dict)  # so each is stated once
    smart_files: dict[str, list[Document]] = field(default_factory=dict)  # whose ids may clash

    def bad(self, problem: str) -> None:
        if not self.skips_bad:
            raise InputError(f"{problem}; fix it, or pass --skip-bad.") from None
        self.skipped.append(problem)

    def take_over(self, other: "Notes") -> None:
        """Add the notes of another reader, which had a share of the files."""
        for name in ("skipped", "unread", "passed_over", "test_files"):
            getattr(self, name).extend(getattr(other, name))
        self.column_choices |= other.column_choices
        self.smart_files |= other.smart_files

    def report(self) -> None:
        for label in self.passed_over:
            log.debug("Passed over %s.", label)
        for problem in self.skipped:
            log.debug("Skipped %s.", problem)
        if self.passed_over:
            count = counted(len(self.passed_over), "item")
            reason = "hidden, linked or in another format; `dendrosearch -v` lists them"
            log.warning("Passed over %s (%s), such as %s.", count, reason, self.passed_over[0])
        if self.test_files:
            log.warning("Passed over topics and judgments: %s.", ", ".join(self.test_files[:10]))
        if self.skipped:
            count, more = counted(len(self.skipped), "bad record"), len(self.skipped) > 1
            rest = " `dendrosearch -v` lists them all." * more
            log.warning("Skipped %s. The first was %s.%s", count, self.skipped[0], rest)
