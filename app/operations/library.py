from apostil.workers.sweeper import Chore

CHORES: list[Chore] = []
