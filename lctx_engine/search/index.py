"""The resident index: segments in path order, and the files edited since they were built.

An edit marks the file dead in its segment and puts its new text among the recent files. When
those grow many, or much of the text is dead, the segments concerned are built again from memory.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from heapq import merge

from lctx_engine.files.globs import Scope
from lctx_engine.files.tree import path_order
from lctx_engine.pattern.matcher import Matcher
from lctx_engine.results import Spot
from lctx_engine.search.grams import probe_for
from lctx_engine.search.recent import RecentFiles
from lctx_engine.search.scan import search_texts
from lctx_engine.search.segment import Segment

SEGMENT_BYTES = 24 << 20
MAX_RECENT_FILES = 1024
MAX_RECENT_BYTES = 32 << 20
_BUILDERS = 2

File = tuple[str, bytes]


class GramIndex:
    def __init__(self) -> None:
        self._segments: list[Segment] = []
        self._places: dict[str, tuple[Segment, int]] = {}
        self._recent = RecentFiles()
        self._dead_bytes = 0

    def text(self, path: str) -> bytes | None:
        place = self._places.get(path)
        return place[0].text(place[1]) if place else self._recent.texts.get(path)

    def update(self, paths: set[str], read: Callable[[str], bytes | None]) -> None:
        """Take in the text that `read` gives for each path. None or no text removes the file."""
        if not self._segments and not self._recent.texts:
            ordered = sorted(paths, key=path_order)
            self._segments = self._built((path, text) for path in ordered if (text := read(path)))
            return
        changed: dict[str, bytes] = {}
        for path in paths:
            text = read(path) or None
            if text != self.text(path):
                self._remove(path)
                if text:
                    changed[path] = text
        size = self._recent.size + self._dead_bytes + sum(map(len, changed.values()))
        if len(self._recent.texts) + len(changed) > MAX_RECENT_FILES or size > MAX_RECENT_BYTES:
            self._rebuild(self._recent.texts | changed)
        else:
            for path, text in changed.items():
                self._recent.put(path, text)

    def search(
        self, matchers: Sequence[Matcher], scope: Scope | None, limit: int, one_a_file: bool
    ) -> list[Spot]:
        """The first `limit` hits."""
        alternatives = [(matcher, probe_for(matcher.plan)) for matcher in matchers]
        hits: list[Spot] = []
        for segment in self._segments:
            hits += segment.search(alternatives, scope, limit - len(hits), one_a_file)
            if len(hits) >= limit:
                break
        if self._recent.texts:
            texts = self._recent.candidates(((), [[probe for _, probe in alternatives]]))
            wanted = (each for each in texts if not scope or scope.admits(each[0]))
            if more := search_texts(matchers, wanted, limit, one_a_file):
                hits = sorted(hits + more, key=lambda spot: path_order(spot[0].path))[:limit]
        return hits

    def _remove(self, path: str) -> None:
        if place := self._places.pop(path, None):
            segment, number = place
            segment.dead.add(path)
            self._dead_bytes += segment.size(number)
        else:
            self._recent.put(path, None)

    def _rebuild(self, added: dict[str, bytes]) -> None:
        """Build again each segment that has dead files, or whose range of paths gains one."""
        old, self._segments = self._segments, []
        self._recent, self._dead_bytes = RecentFiles(), 0
        starts = [path_order(segment.paths[0]) for segment in old[1:]]
        gains: list[list[File]] = [[] for _ in range(len(starts) + 1)]
        for file in sorted(added.items(), key=_by_path):
            gains[bisect_right(starts, path_order(file[0]))].append(file)

        def changed_run() -> Iterator[File]:
            joins = False  # a small segment joins the run before it, or leftovers would pile up
            while gains and (gains[0] or (old and (old[0].dead or (joins and _is_small(old[0]))))):
                living = self._living(old.pop(0)) if old else ()
                yield from merge(living, gains.pop(0), key=_by_path)
                joins = True

        while gains:
            self._segments += self._built(changed_run())
            if gains:
                del gains[0]
                self._segments += old[:1]
                del old[:1]

    def _living(self, segment: Segment) -> Iterator[File]:
        for number, path in enumerate(segment.paths):
            if path not in segment.dead:
                del self._places[path]  # so that the old segment is freed before the next is read
                yield path, segment.text(number)

    def _built(self, files: Iterable[File]) -> list[Segment]:
        """Segments of these files. Threads index while this one reads: numpy frees the GIL."""
        jobs: list[Future[Segment]] = []
        with ThreadPoolExecutor(_BUILDERS, "index") as builders:
            for batch in _batches(files):
                if len(jobs) >= _BUILDERS:
                    jobs[-_BUILDERS].result()  # or reading runs ahead, and doubles the memory
                jobs.append(builders.submit(Segment, batch))
        segments = [job.result() for job in jobs]
        for segment in segments:
            self._places.update((path, (segment, at)) for at, path in enumerate(segment.paths))
        return segments


def _by_path(item: File) -> bytes:
    return path_order(item[0])


def _is_small(segment: Segment) -> bool:
    return sum(map(segment.size, range(len(segment.paths)))) < SEGMENT_BYTES // 2


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += len(file[1])
        if size >= SEGMENT_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
