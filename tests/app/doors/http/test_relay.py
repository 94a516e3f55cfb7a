import httpx
import pytest

from tests.support.deployment import Deployment, free_port
from tests.support.stand_ins.upstream_provider import Provider

CHAT = "/relay/chat/completions"


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(provider):
    settings = {"relay_url": f"{provider.url}/v1/", "model_api_key": "ours", "log_level": "debug"}
    with Deployment(**settings) as deployment, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALL_PROXY", f"http://127.0.0.1:{free_port()}")
        patch.setenv("NO_PROXY", "")
        deployment.serve("--workers", 0, "--relay")
        patch.undo()
        yield deployment


@pytest.fixture
def page(server, provider):
    provider.requests.clear()
    headers = {"Origin": "https://site.example", "Authorization": "Bearer sk-visitor"}
    with httpx.Client(
        base_url=server.url, headers=headers, trust_env=False, verify=False, timeout=60
    ) as page:
        yield page


def test_a_preflight_is_answered_here(page, provider):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,x-sdk"}
    answer = page.options(CHAT, headers=asked)
    assert (answer.status_code, answer.headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert answer.headers["Access-Control-Allow-Headers"] == "authorization,x-sdk"
    assert not provider.requests


def test_an_answer_streams_and_leaves_no_trace(server, page, provider):
    with page.stream("POST", CHAT, content=b'{"do": "stream", "text": "confidential"}') as answer:
        lines = answer.iter_lines()
        assert next(lines) == "data: first"
        provider.go_on.set()
        assert "data: [DONE]" in lines
    assert answer.headers["Content-Type"] == "text/event-stream"
    assert answer.headers["Access-Control-Allow-Origin"] == "*"
    [(path, _, body)] = provider.requests
    assert (path, body) == ("/v1/chat/completions", b'{"do": "stream", "text": "confidential"}')
    for file in filter(lambda path: path.is_file(), server.folder.rglob("*")):
        assert b"confidential" not in file.read_bytes()
        assert b"sk-visitor" not in file.read_bytes()


def test_only_the_needed_headers_pass_either_way(page, provider):
    for _ in range(2):
        answer = page.get(
            "/relay/models?url=other", headers={"Cookie": "a=b", "X-Forwarded-For": "192.0.2.1"}
        )
        assert answer.json() == {"data": []}
        assert "Set-Cookie" not in answer.headers
    path, headers, _ = provider.requests[-1]
    assert (path, headers["Authorization"]) == ("/v1/models", "Bearer sk-visitor")
    assert {name.lower() for name in headers} == {"host", "accept", "authorization"}


def test_the_providers_refusal_reaches_the_page(page):
    answer = page.post(CHAT, json={"do": "refuse"})
    assert (answer.status_code, answer.headers["Retry-After"], answer.text) == (429, "7", "Slow down.")


@pytest.mark.parametrize("fault", ["redirect", "hang up"])
def test_a_provider_that_does_not_answer_is_unavailable(page, provider, fault):
    answer = page.post(CHAT, json={"do": fault})
    assert (answer.status_code, answer.json()["error"]["code"]) == (502, "upstream_unavailable")
    assert answer.headers["Access-Control-Allow-Origin"] == "*"
    assert len(provider.requests) == 1


def test_an_answer_that_breaks_off_does_not_look_whole(page):
    with pytest.raises(httpx.RemoteProtocolError):
        page.post(CHAT, json={"do": "break off"})


def test_the_provider_is_released_when_the_visitor_leaves(page, provider):
    with page.stream("POST", CHAT, json={"do": "stall"}) as answer:
        next(answer.iter_lines())
    assert provider.left.wait(60)


def test_nothing_else_is_passed_on(page, provider):
    assert page.get("/relay/files").status_code == 404
    assert page.post("/relay/models").status_code == 405
    assert page.get("/relay/models", headers={"Authorization": "Bearer apo_key"}).status_code == 403
    assert page.get("/relay/models", headers={"api-key": "apo_key"}).status_code == 403
    assert not provider.requests


def test_an_azure_address_keeps_its_query_and_gets_its_key_header(provider):
    with Deployment(relay_url=f"{provider.url}/openai/?api-version=2024-10-21") as deployment:
        deployment.serve("--workers", 0, "--relay")
        httpx.get(f"{deployment.url}/relay/models", headers={"api-key": "theirs"}, trust_env=False)
    path, headers, _ = provider.requests[-1]
    assert (path, headers["api-key"]) == ("/openai/models?api-version=2024-10-21", "theirs")


def test_the_flag_needs_the_setting():
    with Deployment() as deployment:
        done = deployment.run("serve", "--port", 0, "--relay")
        assert (done.returncode, done.stdout) == (1, "")
        assert "APOSTIL_RELAY_URL" in done.stderr
