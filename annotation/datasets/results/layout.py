"""The sheets whose columns are chosen together: all those of one program, or plain tables with one header."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from annotation.datasets.results.records import Hints
from annotation.datasets.results.sheets import ResultRow, Sheet, header_key, twin_of
from annotation.datasets.results.tools import PLAIN, TOOLS, USUAL_HEADERS, Tool
from annotation.datasets.results.values import is_missing
from howhard.errors import HowhardError
from howhard.files.table_lines import NoSuchColumns
from howhard.files.text import UnreadableFile


class Layout:
    def __init__(self, tool: Tool, sheets: list[Sheet], hints: Hints) -> None:
        self.tool, self.sheets, self.hints, self.path = tool, sheets, hints, sheets[0].path
        self.header = list(dict.fromkeys(name for sheet in sheets for name in sheet.header))
        self.rows = [row for sheet in sheets for row in sheet.rows]
        """Those that have not been passed over."""
        self.passed_over = Counter[str]()
        self.columns: dict[str, str] = {}
        """The header chosen for each role."""
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._by_key = defaultdict(list)
        for name in self.header:
            self._by_key[header_key(name)].append(name)

    def find(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(each for name in names for each in self._by_key.get(header_key(name), ())))

    def own(self, role: str, rt: str = "") -> list[str]:
        """The program's headers for a role, where `rt` is the time."""
        component = self.component_of(rt or self.columns.get("rt", ""))
        names = self.tool.headers.get(role, ())
        return self.find(name.format(component) for name in names if component or "{" not in name)

    def usual(self, role: str) -> list[str]:
        return [name for name in self.find(USUAL_HEADERS[role]) if not self.is_bookkeeping(name)]

    def named(self, role: str) -> str:
        if not (name := self.hints.named.get(role)):
            return ""
        if not (found := [name] if name in self.header else self.find([name])):
            raise NoSuchColumns(self.path, f"there is no column named {name!r}")
        return found[0]

    def choose(self, role: str, header: str | None) -> None:
        if not header:
            return
        if (twin := twin_of(header)) in self.header and self.cells(twin) != self.cells(header):
            raise UnreadableFile(self.path, f"two columns are named {header!r}")
        self.columns[role] = header

    def component_of(self, header: str) -> str:
        found = self.tool.component and re.fullmatch(self.tool.component, header, re.IGNORECASE)
        return found[1] if found else ""

    def is_bookkeeping(self, header: str) -> bool:
        return bool(re.fullmatch(self.tool.own_columns, header, re.IGNORECASE))

    def cell(self, row: ResultRow, role: str) -> str:
        return row[self.columns[role]] if role in self.columns else ""

    def cells(self, header: str) -> list[str]:
        return [row[header] for row in self.rows]

    def values(self, header: str) -> set[str]:
        return {cell for cell in set(self.cells(header)) if not is_missing(cell)}

    def pass_over(self, reason_of: Callable[[ResultRow], str | bool | None]) -> None:
        reasons = list(map(reason_of, self.rows))
        self.passed_over.update(str(reason) for reason in reasons if reason)
        self.rows = [row for row, reason in zip(self.rows, reasons, strict=True) if not reason]

    def the_one(self, role: str, fitting: Sequence[str], alike: Callable[[str, str], bool], held: str) -> str | None:
        """The first of those that fit. Where another differs from it, the researcher must say."""
        if other := next((name for name in fitting[1:] if not alike(fitting[0], name)), None):
            raise self.doubt(role, fitting[0], other, held)
        return fitting[0] if fitting else None

    def doubt(self, role: str, first: str, second: str, held: str) -> HowhardError:
        option = f"--{role.replace('_', '-')}-column"
        return UnreadableFile(self.path, f"{first} and {second} both hold {held}, and differ; choose with {option}")


def layouts(sheets: list[Sheet], hints: Hints) -> list[Layout]:
    groups: dict[Hashable, tuple[Tool, list[Sheet]]] = {}
    for sheet in sheets:
        tool = next(tool for tool in TOOLS if tool.wrote(list(sheet.header)))
        groups.setdefault(frozenset(sheet.header) if tool is PLAIN else tool.name, (tool, []))[1].append(sheet)
    return [Layout(tool, members, hints) for tool, members in groups.values()]
