import json
import socket
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm_server import Reply, Request, Status, Text, llm_server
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
        ['Is it {"name": "Lapse"}? It wrote </think> early.\n</think>\n\n{"name": "Slip"}'],
        ['{"name": "Slip", "why": "It stops at </think>"}'],
        [Status(200, '{"error": {"code": 429}}'), {"name": "Slip"}],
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
        (Status(200, "<html>"), "failed"),
        (Status(200, "{}"), "failed"),
        (Status(200, "[]"), "failed"),
        (Status(200, '{"error": "overloaded"}'), "failed"),
        (Status(200, '{"error": {"code": 402, "message": "No credit."}}'), "unusable"),
        (Status(200, '{"error": {"message": "Over the context length."}}'), "too_long"),
        (Status(200, '{"choices": [{"finish_reason": "error", "message": {}}]}'), "failed"),
        (Status(400, '{"error": {"code": "content_filter"}}'), "refused"),
        (Status(403, "Your input was flagged for violence."), "refused"),
        (Status(403), "unusable"),
        (Status(400, "API key not valid. Please pass a valid API key."), "unusable"),
        (Status(400, '{"error": {"code": "unsupported_parameter"}}'), "unusable"),
        (Status(400, "The input token count (9) exceeds the maximum allowed (8)."), "too_long"),
        (Status(422, "temperature, max_completion_tokens and schema are all wrong"), "refused"),
        (Text('{"name": "Sl"}', "length"), "cut_off"),
        (Text(None, "refusal"), "refused"),
        (Status(429), "failed"),
        (Status(404), "unusable"),
        (Status(402), "unusable"),
        (Status(308), "unusable"),
        (Status(429, '{"error": {"code": "insufficient_quota"}}'), "unusable"),
        (Status(401, f"{KEY[:12]}*** is wrong"), "unusable"),
        (Status(400, f"bad request\nfrom {KEY}"), "refused"),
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


def test_an_error_inside_a_200_is_quoted() -> None:
    with llm_server([Status(200)]) as server, pytest.raises(LlmError, match=r"HTTP 200.*scripted"):
        connect(server.spec()).ask("s", "p", Name)


def test_a_reasoning_model_at_a_url_is_asked_in_its_own_terms() -> None:
    def azure(request: Request) -> Reply:
        if "max_tokens" in request.body:
            return Status(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if "temperature" in request.body:
            return Status(400, "Unsupported value: 'temperature' does not support 0.")
        return {"name": "Slip"}

    with llm_server(azure) as server:
        llm = connect(server.spec())
        assert [llm.ask("s", "p", Name, 50).name for _ in range(3)] == ["Slip"] * 3
    assert len(server.requests) == 2 + 3
    assert server.requests[-1].body["max_completion_tokens"] == 50


def test_one_prompts_refusal_does_not_change_how_the_next_is_asked() -> None:
    with llm_server([Status(400, "No temperature talk.")] * 2 + [{"name": "Slip"}]) as server:
        llm = connect(server.spec())
        with pytest.raises(LlmError):
            llm.ask("s", "p", Name)
        llm.ask("s", "p", Name)
    assert server.requests[-1].body["temperature"] == 0


@pytest.mark.parametrize(
    "said",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 4120 tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: 4096.",
    ],
)
def test_a_small_context_leaves_the_reply_what_room_there_is(said: str) -> None:
    def vllm(request: Request) -> Reply:
        limited = {"max_tokens", "max_completion_tokens"} & set(request.body)
        return Status(400, said) if limited else {"name": "Slip"}

    with llm_server(vllm) as server:
        assert connect(server.spec()).ask("s", "p", Name).name == "Slip"


@both_providers
def test_a_schema_that_the_server_refuses_goes_in_the_prompt(provider: str) -> None:
    refusal = Status(400, "The compiled grammar is too large.")
    with llm_server(lambda request: refusal if request.schema else {"name": "Slip"}) as server:
        assert connect(server.spec(provider=provider)).ask("s", "p", Name).name == "Slip"
    assert '"required": ["name"]' in server.requests[-1].system


@both_providers
@pytest.mark.parametrize("thinking", [None, "<think>Hm", "Hm", 'Hm</think>{"na'])
def test_a_model_that_thinks_gets_room_to_answer(provider: str, thinking: str | None) -> None:
    def thinker(request: Request) -> Reply:
        return {"name": "Slip"} if request.body["max_tokens"] > 9000 else Text(thinking, "length")

    with llm_server(thinker) as server:
        llm = connect(server.spec(provider=provider))
        assert [llm.ask("s", "p", Name).name for _ in range(2)] == ["Slip"] * 2
    assert len(server.requests) == 1 + 2


def test_an_answer_that_runs_on_is_not_paid_for_again() -> None:
    with llm_server([Text('{"name": "Slip', "length")]) as server, pytest.raises(LlmError):
        connect(server.spec()).ask("s", "p", Name)
    assert len(server.requests) == 1


@both_providers
def test_a_slow_server_times_out(provider: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MISSTEP_LLM_TIMEOUT", "0.05")
    given_up = threading.Event()
    with llm_server(lambda _: str(given_up.wait(60))) as server:
        with pytest.raises(LlmError, match="no reply in"):
            connect(server.spec(provider=provider)).ask("s", "p", Name)
        given_up.set()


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
        with pytest.raises(LlmError, match="cut the prompt"):
            llm.ask("s", "miscalculated " * 1500, Name)


@both_providers
def test_a_providers_key_goes_only_to_that_provider(
    provider: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("MISSTEP_LLM_API_KEY", "for-the-url")
    names = ("Authorization", "X-Api-Key", "X-Team-Secret", "User-Agent")
    monkeypatch.setenv(
        f"{provider.upper()}_CUSTOM_HEADERS", "\n".join(f"{n}: {KEY}" for n in names)
    )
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
