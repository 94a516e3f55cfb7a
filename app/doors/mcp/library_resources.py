"""The library's pages and skills as MCP resources, and its prompt."""

from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import mcp_types as types
from mcp.shared.exceptions import MCPError

from apostil.app.doors.mcp.serving import Context, admitted
from apostil.app.errors import Refusal
from apostil.app.operations.library.tools import URI
from apostil.pipelines.library import skill
from apostil.pipelines.library.snapshot import is_skill

if TYPE_CHECKING:
    from apostil.pipelines.library.view import LibraryView

_PAGE_SIZE = 500
_MAX_COMPLETIONS = 100  # as the protocol has it
_TEMPLATE = types.ResourceTemplate(
    name="page", uri_template=URI + "{+path}", description="A page, by its path."
)
_INTRO = types.Prompt(
    name="doc_intro",
    description="Asks for a short introduction to a subject, from the documentation.",
    arguments=[types.PromptArgument(name="subject", description="What to introduce.", required=True)],
)


async def list_resources(
    context: Context, request: types.PaginatedRequestParams | None
) -> types.ListResourcesResult:
    """Lists the pages. The cursor is the last path given, so a sync meanwhile skips and repeats nothing."""
    view, after = await _view(context), (request and request.cursor) or ""
    pages = list(islice((page for path, page in view.pages.items() if path > after), _PAGE_SIZE + 1))
    resources = [_resource(page.path, page.title, page.declared.description) for page in pages[:_PAGE_SIZE]]
    if not after and _lacks_skill(view):
        resources.append(
            _resource(skill.PATH, "Using this documentation", "What it covers, and how to use it.")
        )
    cursor = pages[_PAGE_SIZE - 1].path if len(pages) > _PAGE_SIZE else None
    return types.ListResourcesResult(resources=resources, next_cursor=cursor)


async def read_resource(
    context: Context, request: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    view, uri = await _view(context), str(request.uri)
    path = unquote(uri.removeprefix(URI)) if uri.startswith(URI) else ""
    if page := view.pages.get(path):
        text = page.content
    elif path == skill.PATH and _lacks_skill(view):
        text = skill.generated(view.pages.values())
    else:
        raise MCPError(types.INVALID_PARAMS, f"There is no resource {uri[:200]!r}. See resources/list.")
    contents = types.TextResourceContents(uri=uri, mime_type=_media_type(path), text=text)
    return types.ReadResourceResult(contents=[contents])


async def list_templates(context: Context, _: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[_TEMPLATE])


async def list_prompts(context: Context, _: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[_INTRO])


async def get_prompt(context: Context, request: types.GetPromptRequestParams) -> types.GetPromptResult:
    subject = (request.arguments or {}).get("subject", "").strip()
    if request.name != _INTRO.name or not subject:
        raise MCPError(types.INVALID_PARAMS, f"The one prompt here is {_INTRO.name}, which needs a subject.")
    text = (
        f"Write a short introduction to this subject, for a newcomer: {subject}\n\n"
        "Find it with search_docs and read the best pages with read_doc. Keep to them, and name them."
    )
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=_INTRO.description, messages=[message])


async def complete(context: Context, request: types.CompleteRequestParams) -> types.CompleteResult:
    """Completes paths for the resource template, and titles for the prompt."""
    pages, typed = (await _view(context)).pages, request.argument.value.casefold()
    choices = {"path": pages, "subject": {page.title: page for page in pages.values()}}.get(
        request.argument.name, {}
    )
    values = [choice for choice in choices if choice.casefold().startswith(typed)]
    completion = types.Completion(
        values=values[:_MAX_COMPLETIONS], total=len(values), has_more=len(values) > _MAX_COMPLETIONS
    )
    return types.CompleteResult(completion=completion)


async def _view(context: Context) -> "LibraryView":
    try:
        view: LibraryView = await admitted(context).library_call.view()
    except Refusal as refusal:
        raise MCPError(types.INTERNAL_ERROR, str(refusal)) from None
    return view


def _lacks_skill(view: "LibraryView") -> bool:
    """Returns whether the reader sees no skill. Asking of the whole library would betray a private one."""
    return not any(map(is_skill, view.pages))


def _resource(path: str, title: str, description: str) -> types.Resource:
    return types.Resource(
        uri=URI + quote(path),
        name=path,
        title=title,
        description=description or None,
        mime_type=_media_type(path),
    )


def _media_type(path: str) -> str:
    return "text/plain" if path.lower().endswith(".txt") else "text/markdown"
