import json
import socket
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm_server import Reply, Status, Text, llm_server
from pydantic import BaseModel

from misstep.llm import LlmError, connect, providers
from misstep.llm.spec import parse_spec
from misstep.schema.errors import MisstepError

KEY = "made-up-key-for-tests"
both_providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])


class Name(BaseModel):
    name: str


@both_providers
@pytest.mark.parametrize(
    "script",
    [
        [{"name": "Slip"}],
        [Status(429), Status(503), {"name": "Slip"}],
        ['<think>Hm.</think>\n```json\n{"name": "Slip"}\n```\n'],
    ],
)
def test_a_reply_is_typed(provider: str, script: list[Reply]) -> None:
    with llm_server(script) as server:
        assert connect(server.spec("m", provider)).ask("Name it.", "2+2=5", Name).name == "Slip"
    request = server.requests[-1]
    assert (request.model, request.prompt, request.system[:8]) == ("m", "2+2=5", "Name it.")
    assert request.schema["additionalProperties"] is False


@both_providers
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (None, "invalid"),
        ('{"name": ', "invalid"),
        ({"title": "Slip"}, "invalid"),
        (Status(200, "<html>"), "invalid"),
        (Status(200, "{}"), "invalid"),
        (Text('{"name": "Sl"}', "length"), "cut_off"),
        (Text(None, "refusal"), "refused"),
        (Status(429), "failed"),
        (Status(404), "unusable"),
        (Status(402), "unusable"),
        (Status(308), "unusable"),
        (Status(429, '{"error": {"code": "insufficient_quota"}}'), "unusable"),
        (Status(401, f"{KEY[:12]}*** is wrong"), "unusable"),
        (Status(400, f"bad request\nfrom {KEY}"), "failed"),
        (Status(400, "the request exceeds the available context size"), "too_long"),
    ],
)
def test_a_failure_has_a_cause_and_no_key(
    provider: str, reply: Reply, kind: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("MISSTEP_LLM_API_KEY", KEY)
    with llm_server([reply]) as server, pytest.raises(LlmError) as caught:
        connect(server.spec(provider=provider)).ask("s", "p", Name)
    assert caught.value.kind == kind
    assert "\n" not in str(caught.value)
    assert KEY[:12] not in "".join(traceback.format_exception(caught.value))


@both_providers
def test_a_slow_server_times_out(provider: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MISSTEP_LLM_TIMEOUT", "0.05")
    with llm_server([Text("{}", delay=1)]) as server, pytest.raises(LlmError, match="no reply in"):
        connect(server.spec(provider=provider)).ask("s", "p", Name)


@both_providers
def test_a_host_that_never_answers_is_unusable(
    provider: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(providers, "CONNECT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(LlmError) as caught:
        connect(f"{provider}:m@https://127.0.0.1:{silent.getsockname()[1]}").ask("s", "p", Name)
    assert (caught.value.kind, str(caught.value)) == ("unusable", "the server cannot be reached")


@both_providers
def test_a_long_retry_after_is_not_waited_for(provider: str) -> None:
    with (
        llm_server([Status(429, wait=("retry-after", "121"))]) as server,
        pytest.raises(LlmError, match="HTTP 429"),
    ):
        connect(server.spec(provider=provider)).ask("s", "p", Name)
    assert len(server.requests) == 1


@both_providers
def test_text_for_this_machine_goes_through_no_proxy(
    provider: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    with llm_server([{"name": "Direct"}]) as server, llm_server([{"name": "Proxy"}]) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert connect(server.spec(provider=provider)).ask("s", "p", Name).name == "Direct"


def test_a_prompt_that_the_server_cut_is_reported() -> None:
    with llm_server([Text('{"name": "Slip"}', prompt_tokens=2048)]) as server:
        llm = connect(server.spec(provider="ollama"))
        assert llm.ask("s", "word " * 1500, Name)
        with pytest.raises(LlmError, match="cut the prompt"):
            llm.ask("s", "word " * 3000, Name)


@both_providers
def test_a_providers_key_goes_only_to_that_provider(
    provider: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("MISSTEP_LLM_API_KEY", "for-the-url")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}")
    with llm_server([{"name": "Slip"}]) as server:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
        connect(server.spec(provider=provider)).ask("s", "p", Name)
        connect(f"{provider}:m").ask("s", "p", Name)
    assert [KEY in json.dumps(request.headers) for request in server.requests] == [False, True]
    assert "for-the-url" in json.dumps(server.requests[0].headers)


def test_threads_share_a_client() -> None:
    with llm_server(lambda request: {"name": request.prompt}) as server:
        llm, prompts = connect(server.spec()), list("abcdefghijkl")
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(lambda p: llm.ask("s", p, Name).name, prompts)) == prompts


@pytest.mark.parametrize(
    "spec",
    [
        KEY,
        "openai:",
        "openai:m",  # no key is set
        f"openai:m@http://me:{KEY}@127.0.0.1/v1",
        f"openai:m@http://127.0.0.1/v1?key={KEY}",
        "ollama:m@127.0.0.1:8080/v1",
        f"openai:m@ftp://{KEY}",
        "openai:m@http://127.0.0.1:port/v1",
    ],
)
def test_a_bad_spec_is_refused_and_not_repeated(spec: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(MisstepError) as caught:
        connect(spec)
    assert KEY not in str(caught.value)


def test_a_model_name_may_hold_colons_and_slashes() -> None:
    assert parse_spec("ollama:team/qwen3:8b").model == "team/qwen3:8b"


def test_the_sdks_are_imported_late() -> None:
    code = "import misstep.llm, sys; assert not {'openai', 'anthropic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
