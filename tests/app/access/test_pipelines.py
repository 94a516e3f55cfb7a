"""Whether a caller may use a pipeline, and if not, why."""

import pytest

from apostil.app.access.callers import OPERATOR, Caller
from apostil.app.access.pipelines import Obstacle, obstacles
from apostil.pipelines.definition import from_data
from apostil.storage.accounts.keys import Key
from apostil.storage.accounts.organisations import Organisation

ORG = Organisation("legal")
INACTIVE, NOT_EXPOSED = Obstacle.INACTIVE, Obstacle.NOT_EXPOSED


def key(scopes=("mcp",), pipelines=("house",)):
    return Caller(ORG, "key_1", "Desk", key=Key("key_1", ORG.name, "Desk", "abcd", scopes, pipelines, 0))


def user(role, **options):
    return Caller(ORG, "user_1", "ann@example.com", role, **options)


def house(*, active=True, exposed=True):
    return from_data({"id": "house", "kind": "document", "active": active, "exposed": exposed})


@pytest.mark.parametrize(
    "caller", [key(), user("editor"), user("manager"), Caller(ORG, OPERATOR, "command line", "manager")]
)
def test_outside_the_console_a_pipeline_must_be_active_and_exposed(caller):
    assert obstacles(caller, house()) == []
    assert obstacles(caller, house(exposed=False)) == [NOT_EXPOSED]
    assert obstacles(caller, house(active=False)) == [INACTIVE]


def test_in_the_console_it_need_only_be_active():
    editor = user("editor", in_console=True)
    assert obstacles(editor, house(exposed=False)) == []
    assert obstacles(editor, house(active=False, exposed=False)) == [INACTIVE]


@pytest.mark.parametrize("in_console", [False, True])
def test_a_reader_may_use_none(in_console):
    assert obstacles(user("reader", in_console=in_console), house()) == [Obstacle.NOT_AN_EDITOR]


def test_every_obstacle_of_a_key_is_named():
    assert obstacles(key(scopes=()), house()) == [Obstacle.NO_SCOPE]
    assert obstacles(key(pipelines=("other",)), house()) == [Obstacle.NOT_ASSIGNED]
    assert obstacles(key((), ()), house(active=False, exposed=False)) == [
        INACTIVE,
        NOT_EXPOSED,
        Obstacle.NO_SCOPE,
        Obstacle.NOT_ASSIGNED,
    ]
