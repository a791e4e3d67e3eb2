"""Putting a patch on a torch module and taking it off, in the process that holds it. Import only when it is needed."""

import difflib
import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import MethodType
from typing import Any, NamedTuple

import torch

from audio_interference.requests.request import Patch
from audio_interference.terminal.errors import UserError, describe

_HOOKS = ("_forward_pre_hooks", "_forward_hooks")
_OF_A_HOOK = ("_forward_pre_hooks_with_kwargs", "_forward_hooks_with_kwargs", "_forward_hooks_always_called")
_VALUES_AT_ONCE = 1 << 23  # a GPU that serves a model has little memory to spare
_INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


class Trial(NamedTuple):
    """What became of a patch that was put on and taken off again."""

    problem: str | None = None
    is_clean: bool = True  # the model is as it was
    only_hooks: bool = False


class Watched(NamedTuple):
    """Each hook goes by its module's name."""

    ran: list[str]
    idle: list[str]
    problem: str | None


class PatchHost:
    def __init__(self, model: torch.nn.Module) -> None:
        self._model = model
        self._undo = ExitStack()
        self._hooks: list[tuple[str, dict[int, Any], int]] = []
        self._ran: set[int] = set()
        self._problem: str | None = None

    def try_out(self, patch: Patch) -> Trial:
        """No request runs in between, so every difference is the patch's."""
        before, problem, only_hooks = _state_of(self._model), None, False
        try:
            try:
                self.put_on(patch)
                only_hooks = bool(self._hooks) and _state_of(self._model) == before
            finally:
                self.take_off()
        except (Exception, SystemExit) as error:
            problem = describe(error) + self._nearest_modules(error)
        after = _state_of(self._model)
        if changed := [name for name in before | after if before.get(name) != after.get(name)]:
            remedy = "Return a function that restores exactly what the patch changed, as from a copy"
            return Trial(problem or f"it left {changed[0]} changed. {remedy}", is_clean=False)
        return Trial(problem, only_hooks=only_hooks)

    def put_on(self, patch: Patch) -> None:
        earlier = {key for _, _, key in self._all_hooks()}
        try:
            with torch.inference_mode():
                self._undo_later(patch(self._model))
        finally:
            self._hooks = [hook for hook in self._all_hooks() if hook[2] not in earlier]

    def take_off(self) -> None:
        try:
            with torch.inference_mode():
                self._undo.close()
        finally:
            for module in self._model.modules():
                for hooks in (vars(module)[name] for name in (*_HOOKS, *_OF_A_HOOK)):
                    for _, _, key in self._hooks:
                        hooks.pop(key, None)
            self._hooks = []

    def watch(self) -> None:
        """Until the patch is taken off, its hooks are counted, and one that fails does not stop the engine."""
        self._ran, self._problem = set(), None
        for _, hooks, key in self._hooks:
            hooks[key] = self._watching(key, hooks[key])

    def watched(self) -> Watched:
        ran = [name for name, _, key in self._hooks if key in self._ran]
        return Watched(ran, [name for name, _, key in self._hooks if key not in self._ran], self._problem)

    def _watching(self, key: int, hook: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any) -> Any:
            self._ran.add(key)
            try:
                return hook(*arguments)
            except Exception as error:
                self._problem = self._problem or describe(error)
                return None

        return watched

    def _undo_later(self, returned: Any) -> None:
        """A hook's handle is a context manager too."""
        if inspect.isgenerator(returned):
            self._undo.enter_context(contextmanager(lambda: returned)())
        elif isinstance(returned, AbstractContextManager):
            self._undo.enter_context(returned)
        elif isinstance(returned, list | tuple):
            for each in returned:
                self._undo_later(each)
        elif callable(returned) and not isinstance(returned, torch.nn.Module):
            self._undo.callback(returned)

    def _all_hooks(self) -> Iterator[tuple[str, dict[int, Any], int]]:
        for name, module in self._model.named_modules():
            for hooks in (vars(module)[kind] for kind in _HOOKS):
                yield from ((name or "the whole model", hooks, key) for key in hooks)

    def _nearest_modules(self, error: BaseException) -> str:
        """Where the error comes from asking for a module that does not exist."""
        names = {module: name for name, module in self._model.named_modules()}
        wanted = str(error.args[0]) if isinstance(error, KeyError) and error.args else None
        for frame, _ in traceback.walk_tb(error.__traceback__) if not isinstance(error, UserError) else ():
            owner, values = frame.f_locals.get("self"), frame.f_locals
            asked = {"get_submodule": "target", "__getattr__": "name", "__getitem__": "idx"}.get(frame.f_code.co_name)
            if asked in values and isinstance(owner, torch.nn.Module) and owner in names:
                wanted = f"{names[owner]}.{values[str(asked)]}".lstrip(".")
                break
        if not wanted:
            return ""
        nearest = difflib.get_close_matches(wanted, list(filter(None, names.values())), n=3, cutoff=0)
        return f". The modules nearest to {wanted} are {', '.join(nearest)}"


def _state_of(model: torch.nn.Module) -> dict[str, object]:
    """Equal where the modules, their attributes and the bits of their weights are, whatever hooks they have."""
    state: dict[str, object] = {}
    for path, module in model.named_modules():
        attributes = {"": module, "forward": module.forward} | vars(module)
        for name, value in attributes.items():
            is_its_own = isinstance(value, MethodType) and value.__func__ is getattr(type(module), name, None)
            if name == "forward" or not is_its_own:  # a method that was put back is no change
                is_plain = isinstance(value, bool | int | str | MethodType)
                state[f"{path}.{name}".strip(".")] = value if is_plain else _Identity(value)
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        state[name] = tensor.shape, tensor.dtype, _checksum(tensor)
    return state


class _Identity:
    """It keeps its object alive, whose id could otherwise pass to another."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, value: object) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Identity):
            return False
        return self._value is other._value or (type(self._value) is float and self._value == other._value)


def _checksum(tensor: torch.Tensor) -> int | None:
    if tensor.is_meta or tensor.element_size() not in _INTEGERS:
        return None
    bits = tensor.detach().reshape(-1).view(_INTEGERS[tensor.element_size()])
    return sum(int(part.sum(dtype=torch.int64)) for part in bits.split(_VALUES_AT_ONCE))
