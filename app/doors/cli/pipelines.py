"""`apostil pipelines`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apostil.app.doors.cli.command import (
    AsJson,
    Org,
    exit_on_refusal,
    group,
    run_as_operator,
    show,
    show_table,
    warn,
)

if TYPE_CHECKING:
    from apostil.pipelines.definition import Definition

app = group("Create, replace and remove pipelines.")
PipelineId = Annotated[str, typer.Argument(metavar="ID")]


@app.command()
def apply(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    org: Org = "default",
    as_json: AsJson = False,
) -> None:
    """Create or replace the pipelines in these YAML files. If one has a mistake, none is applied."""
    from apostil.app.operations.admin import pipelines

    with exit_on_refusal(as_json):
        definitions = [read_definition(file) for file in files]
    run_as_operator(
        org, as_json, lambda services, caller: pipelines.apply(services.store, caller, definitions)
    )
    for definition in definitions:
        if definition.purpose_is_cut:
            end = definition.purpose[-40:]
            warn(f"What assistants read of {definition.id} is too long, and ends after {end!r}.")
    lines = (
        f"Applied {d.id}." + ("" if d.exposed else " MCP clients see it once it has `exposed: true`.")
        for d in definitions
    )
    show(definitions, as_json, "\n".join(lines))


@app.command("list")
def listing(org: Org = "default", as_json: AsJson = False) -> None:
    """List the pipelines."""
    from apostil.app.operations.admin import pipelines

    found = run_as_operator(org, as_json, lambda services, caller: pipelines.listing(services.store, caller))
    empty = "There are no pipelines. Add one with `apostil pipelines apply FILE`."
    show_table(found, as_json, ("id", "kind", "active", "exposed", "description"), empty)


@app.command("show")
def show_one(pipeline_id: PipelineId, org: Org = "default", as_json: AsJson = False) -> None:
    """Print a pipeline as a file that `apply` takes."""
    from apostil.app.operations.admin import pipelines

    found = run_as_operator(
        org, as_json, lambda services, caller: pipelines.show(services.store, caller, pipeline_id)
    )
    show(found, as_json, found.as_yaml().rstrip())


@app.command()
def remove(pipeline_id: PipelineId, org: Org = "default", as_json: AsJson = False) -> None:
    """Remove a pipeline, and take it off its keys."""
    from apostil.app.operations.admin import pipelines

    keys = run_as_operator(
        org, as_json, lambda services, caller: pipelines.remove(services.store, caller, pipeline_id)
    )
    also = f" It is no longer assigned to {', '.join(keys)}." if keys else ""
    show({"id": pipeline_id, "removed": True, "keys": keys}, as_json, f"Removed {pipeline_id}.{also}")


def read_definition(file: Path) -> "Definition":
    """Returns the pipeline in a YAML file, or refuses and names the file and its mistakes."""
    from apostil.app.errors import Refusal, RefusalCode
    from apostil.pipelines.definition import from_yaml
    from apostil.pipelines.errors import InvalidPipeline

    try:
        return from_yaml(file.read_bytes())
    except OSError as error:
        raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"{file} cannot be read ({error.strerror}).") from None
    except InvalidPipeline as error:
        raise Refusal(RefusalCode.INVALID_ARGUMENTS, f"{file}: {error}") from None
