import json
import pickle
from pathlib import Path

import pytest

from lctx_harness.cli import main
from lctx_harness.records import Record
from lctx_harness.records.rows import MeasuredQuery, RunRow

SAMPLES = Path(__file__).parents[2] / "formats" / "format-1"
NAMES = {"subject": "s", "corpus": "c", "query": "q", "path": "walk"}


def test_a_row_is_checked_when_it_is_made_or_changed():
    with pytest.raises(TypeError, match="no field p50"):
        RunRow(**NAMES, p50=1.0)
    with pytest.raises(ValueError, match="'tokens'"):
        RunRow(**NAMES).tokens = "3"
    with pytest.raises(ValueError, match="'p50_ms'"):
        MeasuredQuery(**NAMES, p50_ms=None, p95_ms=1, p99_ms=1, tokens=1, jaccard=1)


def test_a_row_is_still_a_dict():
    record = Record.load(SAMPLES / "run.json")
    stored = json.loads((SAMPLES / "run.json").read_text())["rows"]
    assert record.rows[0]["p50_ms"] == record.rows[0].p50_ms == stored[0]["p50_ms"]
    assert json.loads(json.dumps(record.rows)) == pickle.loads(pickle.dumps(record)).rows == stored


def test_unknown_keys_survive_at_every_level(tmp_path):
    document = json.loads((SAMPLES / "eval.json").read_text())
    row, about = document["rows"][0], document["provenance"]
    for part in document, row, row["transcript"][0], document["servers"][0], about["settings"]:
        part["from_later"] = {"a": [1]}
    (tmp_path / "r.json").write_text(json.dumps(document))
    Record.load(tmp_path / "r.json").save(tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text()) == document


@pytest.mark.parametrize("file", sorted(set(SAMPLES.glob("*.json")) - {SAMPLES / "tasks.json"}))
def test_a_record_with_any_key_lost_or_mistyped_is_reported_or_refused(file, tmp_path, capsys):
    document = json.loads(file.read_text())
    for part in (document["rows"][0], *document["servers"][:1], document["provenance"]):
        for key, value in list(part.items()):
            for change in (
                (lambda key=key, part=part: part.pop(key)),
                lambda key=key, part=part: part.update({key: [[]]}),
            ):
                change()
                (tmp_path / "r.json").write_text(json.dumps(document))
                code = main(["report", str(tmp_path / "r.json")])
                assert code == 0 or f"'{key}'" in capsys.readouterr().err
            part[key] = value
