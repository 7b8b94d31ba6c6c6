"""Typed fields over a plain dict, which is what a record's readers have always been given."""

from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import core_schema

_REQUIRED = object()


@cache
def _checker(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(strict=True))


@dataclass_transform(kw_only_default=True, eq_default=False)
class Fields(dict[str, Any]):
    """Each annotated name is an attribute, checked when it is set. A wrong value is a ValueError.

    Only the keys that were given are stored, and those in `always`. The others read as defaults.
    """

    always: ClassVar[tuple[str, ...]] = ()
    _declared: ClassVar[dict[str, tuple[Any, Any]]] = {}

    def __init_subclass__(cls) -> None:
        cls._declared = dict(cls._declared)
        for name, annotation in cls.__annotations__.items():
            if name != "always":
                cls._declared[name] = annotation, vars(cls).get(name, _REQUIRED)
                setattr(cls, name, property(lambda self, name=name: self._read(name)))  # type: ignore[misc]

    def __init__(self, **given: Any) -> None:
        if unknown := given.keys() - self._declared.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        self._fill(given | {name: self._read(name) for name in self.always if name not in given})

    @classmethod
    def loaded(cls, stored: Any) -> Self:
        """Keys that we do not know are kept, and none is added."""
        if not isinstance(stored, dict):
            raise ValueError("it is not a table of keys and values")
        made = cls.__new__(cls)
        made._fill(stored)
        return made

    def _fill(self, given: dict[str, Any]) -> None:
        for name, (_, default) in self._declared.items():
            if default is _REQUIRED and name not in given:
                raise ValueError(f"'{name}' is missing")
        for name, value in given.items():
            self[name] = self._checked(name, value) if name in self._declared else value
        self.check()

    def check(self) -> None:
        """What the fields must satisfy together."""

    def _read(self, name: str) -> Any:
        return self[name] if name in self else copy(self._declared[name][1])

    def _checked(self, name: str, value: Any) -> Any:
        try:
            return _checker(self._declared[name][0]).validate_python(value)
        except ValidationError as invalid:
            problem = invalid.errors()[0]["msg"].removeprefix("Value error, ")
            raise ValueError(f"'{name}': {problem}") from None

    if not TYPE_CHECKING:  # or mypy would let any name be set

        def __setattr__(self, name, value):
            self[name] = self._checked(name, value)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.loaded)
