from apostil.app.operations.operation import Operation
from apostil.workers.sweeper import Chore

CHORES: list[Chore] = []


def operation(purpose: str) -> Operation:
    raise NotImplementedError
