"""Task files: questions in words, their corpora, and the evidence that answers them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, Field, ValidationError, field_validator, model_validator

from lctx_harness.corpora import catalogue
from lctx_harness.corpora.archives import Archive
from lctx_harness.corpora.corpus import Corpus
from lctx_harness.errors import Unavailable, UsageError, suggest
from lctx_harness.user_files import MEGABYTE, Table, check_format, first_fault, load_toml, read_json

FORMAT = 1
DEFAULT = "default"
BUILT_IN = Path(__file__).parents[2] / "data" / "tasks"

Text = Annotated[str, Field(pattern=r"\S")]
LineNumber = Annotated[int, Field(ge=1)]


class Evidence(Table):
    """Something that the replies must have shown. Of several paths, any one will do."""

    path: Text | Annotated[list[Text], Field(min_length=1)]
    line: LineNumber | None = None
    lines: Annotated[list[LineNumber], Field(min_length=2, max_length=2)] | None = None
    text: Text | None = None
    symbol: Text | None = None
    body: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.line and self.lines:
            raise ValueError("give line or lines, not both")
        if self.lines and self.lines[0] > self.lines[1]:
            raise ValueError("lines is [first, last], and here the first is larger. Swap them")
        if self.text and self.symbol:
            raise ValueError("give text or symbol, not both")
        if self.body and not self.symbol:
            raise ValueError("body needs the symbol whose body is meant. Add symbol")
        return self

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class Task(Table):
    id: Text
    corpus: Text
    question: Text = Field(validation_alias=AliasChoices("question", "query"), max_length=2000)
    evidence: list[Evidence] = []
    relevant: list[Text] = []
    secondary: list[Text] = []
    category: str = ""

    @field_validator("question")
    @classmethod
    def _one_line(cls, question: str) -> str:
        """A line break or a no-break space would hide the wording that tells a question's kind."""
        return " ".join(question.split())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.evidence or self.relevant):
            raise ValueError("it has no rubric. Add evidence, or relevant files")
        return self


class _File(Table):
    format: Literal[1] = 1
    source: str = ""
    corpora: dict[str, Archive] = {}
    tasks: list[Any] = []


@dataclass(frozen=True)
class TaskSet:
    name: str
    tasks: tuple[Task, ...]
    archives: dict[str, Archive]
    folder: Path

    @property
    def digest(self) -> str:
        """Changes with any question, rubric or pinned archive."""
        described = [
            [task.model_dump(exclude={"category", "secondary"}) for task in self.tasks],
            {name: archive.model_dump() for name, archive in self.archives.items()},
        ]
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(task.corpus for task in self.tasks))

    def open(self, corpus: str) -> Corpus:
        """A corpus of the file's own, a built-in one, or a folder beside the file."""
        if corpus in self.archives:
            return catalogue.open_archive(corpus, self.archives[corpus])
        if folder := self.folder_of(corpus):
            return Corpus.of_folder(corpus, folder)
        try:
            return catalogue.open_corpus(corpus)
        except Unavailable:
            raise
        except UsageError as error:
            task = next(task for task in self.tasks if task.corpus == corpus)
            raise UsageError(f"{self.name}, task '{task.id}', corpus: {error}") from None

    def folder_of(self, corpus: str) -> Path | None:
        folder = (self.folder / corpus).resolve()
        return folder if corpus not in catalogue.entries() and folder.is_dir() else None

    def only(self, ids: list[str]) -> "TaskSet":
        known = [task.id for task in self.tasks]
        for name in ids:
            if name not in known:
                raise UsageError(f"{self.name} has no task '{name}'. {suggest(name, known)}")
        chosen = tuple(task for task in self.tasks if task.id in ids)
        return TaskSet(self.name, chosen, self.archives, self.folder)


def built_in_sets() -> list[str]:
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def load_tasks(spec: str | Path | None = None) -> TaskSet:
    """`spec` is a built-in set's name, or a TOML or JSON file."""
    name = str(spec or DEFAULT)
    built_in = built_in_sets()
    path = BUILT_IN / f"{name}.toml" if name in built_in else Path(name)
    if not path.exists() and not path.suffix:
        raise UsageError(f"'{name}' is neither a task set nor a file. {suggest(name, built_in)}")
    file = _read(path)
    if not file.tasks:
        raise UsageError(f"{path} has no tasks. Add a [[tasks]] table; see docs/eval.md.")
    tasks: dict[str, Task] = {}
    for number, table in enumerate(file.tasks, 1):
        task = _task(path, number, table)
        if tasks.setdefault(task.id, task) is not task:
            raise UsageError(f"{path}, task '{task.id}', id: two tasks have it. Rename one.")
    label = name if name in built_in else path.name
    return TaskSet(label, tuple(tasks.values()), file.corpora, path.parent)


def _read(path: Path) -> _File:
    if path.suffix.lower() != ".json":
        return load_toml(path, _File, "task file", FORMAT)
    document = read_json(path, "task file", 16 * MEGABYTE)
    check_format(document, path, FORMAT)
    try:
        return _File.model_validate({"tasks": document} if isinstance(document, list) else document)
    except ValidationError as invalid:
        raise UsageError(f"{path}, {_explain(invalid, _File)}") from None


def _task(path: Path, number: int, table: Any) -> Task:
    try:
        return Task.model_validate(table)
    except ValidationError as invalid:
        name = table.get("id") if isinstance(table, dict) else None
        label = f"'{name}'" if isinstance(name, str) and name.strip() else number
        raise UsageError(f"{path}, task {label}, {_explain(invalid, Task)}") from None


def _explain(invalid: ValidationError, model: type[Table]) -> str:
    place, problem = first_fault(invalid, model)
    field = " ".join(str(part + 1 if isinstance(part, int) else part) for part in place)
    return f"{field or 'as a whole'}: {problem}"
