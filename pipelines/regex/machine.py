"""A Pike VM: it follows every way through an expression at once, so it never backtracks."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from apostil.pipelines.regex.interface import InvalidRegex
from apostil.pipelines.regex.syntax import WORD, Assertion, Character, CharacterTest, Node, Repeat, Tree

# An instruction is (operation, argument, next instruction). A split tries its argument before the next.
_CHARACTER, _SPLIT, _SAVE, _ASSERT, _MATCH = range(5)
_INSTRUCTION_BYTES = 128
_STEP_COST = 60  # in steps of RE2
_PREFIX_LENGTH = 8  # characters
_WORD_BYTES = frozenset(bytes([byte]) for byte in WORD.encode())
_NOT_ASCII = rb"[\xc0-\xff][\x80-\xbf]*+"
_ONE_CHARACTER = re.compile(_NOT_ASCII + rb"|.|", re.DOTALL)
Thread = tuple[int, tuple[int, ...]]  # an instruction, and where each group has started and ended


class Found(NamedTuple):
    """A `Match`, as the start and end of each group."""

    offsets: tuple[int, ...]

    def span(self, group: int = 0, /) -> tuple[int, int]:
        return self.offsets[2 * group], self.offsets[2 * group + 1]


class Machine:
    """A `Compiled` expression that needs no RE2."""

    def __init__(self, tree: Tree, never_newline: bool, longest: bool, max_memory: int) -> None:
        self.groups, self.groupindex = tree.groups, tree.names
        self._never_newline, self._longest = never_newline, longest
        self._room = max_memory // _INSTRUCTION_BYTES
        self._program: list[tuple[int, Any, int]] = [(_MATCH, None, 0)]
        self._tests: dict[int, Any] = {}
        try:
            self._entry = self._compile(tree.root, 0)
        except RecursionError:
            raise InvalidRegex("pattern nests too deeply") from None
        self.programsize = len(self._program) * _STEP_COST
        self._prefix = re.compile(b"".join(self._prefix_classes()))

    def search(self, data: bytes, start: int = 0, /) -> Found | None:
        unset = (-1,) * (2 * self.groups + 2)
        best: tuple[int, ...] | None = None
        threads: list[Thread] = []  # the preferred first
        at = start
        while at <= len(data) and (threads or not best):
            if not threads:
                if not (candidate := self._prefix.search(data, at)):
                    return None
                at = candidate.start()
            if not best and self._prefix.match(data, at):
                threads.append((self._entry, unset))
            character = _ONE_CHARACTER.match(data, at)[0]  # type: ignore[index]
            waiting, threads = self._followed(threads, data, at), []
            for counter, offsets in waiting:
                operation, test, following = self._program[counter]
                if best and offsets[0] > best[0]:
                    break
                if operation == _MATCH:
                    best = offsets
                    if not self._longest:
                        break
                elif character and test(character):
                    threads.append((following, offsets))
            at += len(character) or 1
        return Found(best) if best else None

    def _followed(self, threads: list[Thread], data: bytes, at: int) -> Iterator[Thread]:
        """Yields, in order of preference, the threads that these become without taking a character."""
        seen: set[int] = set()
        stack = threads[::-1]
        while stack:
            counter, offsets = stack.pop()
            while counter not in seen:
                seen.add(counter)
                operation, argument, following = self._program[counter]
                if operation == _SPLIT:
                    stack.append((following, offsets))
                    counter = argument
                elif operation == _SAVE:
                    counter, offsets = following, (*offsets[:argument], at, *offsets[argument + 1 :])
                elif operation != _ASSERT:
                    yield counter, offsets
                elif _holds(argument, data, at):
                    counter = following

    def _compile(self, node: Node, following: int) -> int:
        """Returns the first of the instructions that match `node` and go on to `following`."""
        self._room -= 1
        if self._room < 0:
            raise InvalidRegex("pattern too large")
        if isinstance(node, Character):
            test = self._tests.setdefault(id(node), self._on_bytes(node.test))
            return self._add(_CHARACTER, test, following)
        if isinstance(node, Assertion):
            return self._add(_ASSERT, node.kind, following)
        if isinstance(node, Repeat):
            return self._repeat(node, following)
        if node.number is not None:
            following = self._add(_SAVE, 2 * node.number + 1, following)
        first = None
        for alternative in reversed(node.alternatives):
            entry = following
            for part in reversed(alternative):
                entry = self._compile(part, entry)
            first = entry if first is None else self._add(_SPLIT, entry, first)
        assert first is not None
        return first if node.number is None else self._add(_SAVE, 2 * node.number, first)

    def _repeat(self, repeat: Repeat, following: int) -> int:
        def choice(again: int) -> tuple[int, int, int]:
            return (_SPLIT, again, following) if repeat.greedy else (_SPLIT, following, again)

        entry, required = following, repeat.minimum
        if repeat.maximum is None:
            loop = self._add(*choice(following))
            entry = self._compile(repeat.node, loop)
            self._program[loop] = choice(entry)
            entry, required = (entry, required - 1) if required else (self._add(*choice(entry)), 0)
        else:
            for _ in range(repeat.maximum - required):
                entry = self._add(*choice(self._compile(repeat.node, entry)))
        for _ in range(required):
            entry = self._compile(repeat.node, entry)
        return entry

    def _add(self, operation: int, argument: object, following: int) -> int:
        self._program.append((operation, argument, following))
        return len(self._program) - 1

    def _on_bytes(self, test: CharacterTest) -> Any:
        barred = b"\n" if self._never_newline else b""
        return cache(lambda character: character != barred and test(character.decode(errors="replace")[0]))

    def _prefix_classes(self) -> Iterator[bytes]:
        """Yields what a match's first characters can be, by which `re` skips the text where none starts."""
        counters = [self._entry]
        for _ in range(_PREFIX_LENGTH):
            tests, seen, stack, counters = set(), set(), counters, []
            while stack:
                if (counter := stack.pop()) in seen:
                    continue
                seen.add(counter)
                operation, argument, following = self._program[counter]
                if operation == _MATCH:
                    return
                if operation == _CHARACTER:
                    tests.add(argument)
                    counters.append(following)
                else:
                    stack += (argument, following) if operation == _SPLIT else (following,)
            allowed = bytes(byte for byte in range(128) if any(test(bytes([byte])) for test in tests))
            yield b"(?:[%s]|%s)" % (re.escape(allowed), _NOT_ASCII) if allowed else _NOT_ASCII


def _holds(assertion: str, data: bytes, at: int) -> bool:
    before, after = data[at - 1 : at] if at else b"", data[at : at + 1]
    if assertion in {r"\b", r"\B"}:
        return ((before in _WORD_BYTES) != (after in _WORD_BYTES)) == (assertion == r"\b")
    beside = before if assertion in {"^", r"\A"} else after
    return not beside or (beside == b"\n" and assertion in {"^", "$"})
