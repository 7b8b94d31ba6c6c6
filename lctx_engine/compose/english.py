"""The words of a request that say nothing of its subject."""

from lctx_engine.compose.terms import stem

# Code lacks these, so rarity alone would take them for the point.
FUNCTION_WORDS = frozenset(
    """a about after again all already also am an and another any anyone anything anywhere are as at
    be because been before being between both but by can cannot could d did do does doesn don down
    each either else even ever every everything everywhere for from had has have he her here his how
    i if in inside into is isn it its just like ll m may me might more most much must my never no
    nor not now of off on once one only onto or other our out over per please re really s same she
    should so some somebody someone something somewhere still such t than that the their them then
    there these they this those though through thus to too until up us using ve very via was we were
    what whats when where wheres whether which while who whom whose why will with within without
    would yet you your""".split()  # noqa: SIM905
)
# What people say when they ask about any code. Such a word may still be a name, or part of one.
_TALK = frozenset(
    map(
        stem,
        """actually add argument ask bit body break call caller change check class code codebase
        complete declare define definition describe detail entire exactly explain file find
        first fix full function get give go happen hello help hey hi implement implementation
        invoke keep know learn let line list locate location look make mean method name need new
        part path piece place point print project provide pull purpose put question quick read
        repo repository return review route routine run say see seem show site snippet source
        start step tell thank thing think trace try understand usage use verbatim want way whole
        work write written""".split(),  # noqa: SIM905
    )
)


def is_talk(word: str) -> bool:
    small = word.lower()
    return small in FUNCTION_WORDS or (word[1:].islower() and stem(small) in _TALK)
