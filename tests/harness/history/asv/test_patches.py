import pytest
from asv import util
from asv.machine import MachineCollection

from lctx_harness.history.asv import patches


def test_a_patch_whose_target_is_gone_stops_the_run():
    with pytest.raises(util.UserError, match=r"lacks MachineCollection\.gone"):
        patches.wrap(MachineCollection, "gone", print)
    assert not hasattr(MachineCollection, "gone")


def test_a_passing_patch_gets_the_original_and_is_undone():
    class Owner:
        @classmethod
        def name(cls, suffix):
            return cls.__name__ + suffix

    before = vars(Owner)["name"]
    with patches.wrapped(Owner, "name", lambda original, suffix: original(suffix).upper()):
        assert Owner.name("s") == "OWNERS"
    assert vars(Owner)["name"] is before


@pytest.mark.parametrize("text", [None, "other", "old old"])
def test_a_page_edit_needs_exactly_one_place(tmp_path, text):
    if text:
        (tmp_path / "page.js").write_text(text)
    with pytest.raises(util.UserError, match=r"page\.js"):
        patches.edit(tmp_path / "page.js", "old", "new")
