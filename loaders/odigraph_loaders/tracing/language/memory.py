"""The template and script variables that earlier tasks of a run have set."""

from collections.abc import Iterable
from copy import deepcopy

from odigraph_loaders.tracing.choices import Choices
from odigraph_loaders.tracing.language.values import UnknownValue, Value

MAX_STATES = 64
"""Past this many ways for the variables to stand, those that differ become unknown."""

Key = tuple[str, str]
"""The interpreter that holds a variable, and its name."""
State = dict[Key, Value]


class ScriptMemory:
    """One reading's view of the states that earlier tasks can have left. It picks one only when they differ."""

    def __init__(self, states: list[State], choices: Choices) -> None:
        self._states = states
        self._choices = choices
        self._own: State = {}
        self._copies: dict[int, Value] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._own or any(key in state for state in self._states)

    def __setitem__(self, key: Key, value: Value) -> None:
        self._own[key] = value

    def __getitem__(self, key: Key) -> Value:
        if key not in self._own:
            if _differs(self._states, key):
                self._states = [self._states[self._choices.pick(ScriptMemory, len(self._states))]]
            self._own[key] = deepcopy(self._states[0].get(key, UnknownValue(key[1])), self._copies)
        return self._own[key]

    def states(self) -> list[State]:
        return [state | self._own for state in self._states] if self._own else self._states


def merged_states(memories: Iterable[ScriptMemory]) -> list[State]:
    states: list[State] = []
    for memory in memories:
        for state in memory.states():
            if state not in states:
                states.append(state)
            if len(states) > MAX_STATES:
                states = [_blurred(states)]
    return states


def _blurred(states: list[State]) -> State:
    keys = dict.fromkeys(key for state in states for key in state)
    return {key: UnknownValue(key[1]) if _differs(states, key) else states[0].get(key) for key in keys}


def _differs(states: list[State], key: Key) -> bool:
    return any(state.get(key) != states[0].get(key) for state in states[1:])
