"""What an import of a click log tells the user."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from analysis.concepts.logs.reading import Log
from analysis.concepts.logs.wording import amounts
from analysis.concepts.models import Kind, LogImport
from annotation.importing.accounting import account_of, listed
from howhard.files.text import printable


@dataclass
class LogSummary:
    log: Log
    notes: list[str]
    read: Counter[str] = field(default_factory=Counter)
    new: Counter[str] = field(default_factory=Counter)
    """Both by kind."""
    emulated: int = 0
    raised: int = 0
    fallen: int = 0
    """Both count rows of totals that the study has with another count."""
    continued: str = ""
    source: LogImport | None = None

    def lines(self, stored: bool = True) -> list[str]:
        return [printable(line) for line in self._lines(stored)]

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *(printable(f"{self.log.path}: {warning}") for warning in self._warnings())]

    def _lines(self, stored: bool) -> Iterator[str]:
        log, known = self.log, self.read - self.new
        if self.new:
            mark = ", marked as emulated" * (self.emulated > 0)
            yield f"{'Stored' if stored else 'Would store'} {amounts(self.new)}{mark}."
        else:
            yield "Nothing is new."
        if known:
            yield f"The study already has {amounts(known)} of the file."
        if known and self.continued:
            yield (
                f"Its rows have no time or id, and repeat those of {self.continued}, so it is taken for the same log. "
                "If they are all further clicks, give --separate."
            )
        if self.raised:
            yield f"Where a count has risen, as in {self.raised:,} of its rows, the rise is new."
        yield from account_of(log.taken, log.unread.rows + log.passed_over.counts)
        if log.columns.table.has_header:
            headers = log.columns.headers.items()
            yield f"Read {', '.join(f'{column} from {header!r}' for column, header in headers)}."
        if kinds := log.reader.kinds:
            by_kind = {kind: [event for event in kinds if kinds[event] == kind] for kind in Kind}
            yield f"Events: {'; '.join(f'{listed(its)} as {kind}s' for kind, its in by_kind.items() if its)}."
        if unread := log.columns.unread:
            yield f"Did not read the column{'s' * (len(unread) > 1)} {listed(unread)}."

    def _warnings(self) -> Iterator[str]:
        if unknown := self.log.unknown:
            yield (
                f"the study lacks some of its photos, first {unknown[1]!r} on line {unknown[0]}. "
                "Import the file again once they are added: it then stores only what is new."
            )
        for reason, line in self.log.passed_over.first_lines.items():
            if not (unknown and line == unknown[0]):
                yield f"line {line} is the first row {reason}"
        if doubtful := self.log.columns.doubtful():
            yield f"every row counts as a click. If {listed(doubtful)} says which were clicked, give --clicked-column."
        if self.fallen:
            yield (
                f"{self.fallen:,} of its rows are in the study with a higher count, which stands; "
                "give further clicks a time or an id of their own"
            )
