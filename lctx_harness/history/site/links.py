"""Addresses within the site."""

from urllib.parse import urlencode

from lctx_harness.history.points import Commit, Point


def commit(to: Commit, task: str = "") -> str:
    return "#/commit?" + urlencode({"id": to.hash} | ({"task": task} if task else {}))


def graph(point: Point, *marked: Commit) -> str:
    """Of this row. The default path is drawn beside the walk, and a server beside grep."""
    query = {
        f"p-{name}": repr(value)
        for name, value in zip(point.param_names, point.key.params, strict=False)
        if name not in ("path", "side")
    }
    if marked:
        query["commits"] = "-".join(each.hash[:12] for each in marked)
    return f"#{point.key.benchmark}?{urlencode(query)}".removesuffix("?")
