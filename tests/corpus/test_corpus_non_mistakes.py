"""Graders' failures, and lines that are no rows. The texts are model-written."""

import polars as pl
import pytest
from conftest import EXAMPLE
from living import cli, copied

import misstep
from misstep.corpus import read_corpus

TRACEBACK = (
    'Traceback (most recent call last):\n  File "grade.py", line 9, in <module>\n'
    "    score = int(reply)  # the model never omits it\nValueError: invalid literal for int()"
)
GRADER_ERRORS = [
    "Error: 429 rate limit",
    "Error: 429 rate limit exceeded, retry after 20s",
    "ERROR 503",
    "An error occurred: OpenAI API error: 529 Overloaded",
    "429 Too Many Requests",
    "HTTP 502 Bad Gateway",
    "Error: 500 Internal Server Error",
    "[ERROR] API error: 401 Unauthorized",
    "Error code: 404 - {'error': {'message': 'The model `m` does not exist', 'code': 404}}",
    "Rate limit reached for model-a in organization org-1 on tokens per min.",
    "openai.RateLimitError: You exceeded your current quota.",
    "litellm.BadRequestError: This model's maximum context length is 8192 tokens.",
    "APIConnectionError",
    "JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
    "KeyError: 'score'",
    "Request timed out.",
    "Error: timeout after 30s",
    "Error: Request failed with status code 429",
    "Evaluation failed: connection reset by peer",
    "Error during evaluation: list index out of range",
    "Judge error: no choices",
    "Grade not found in model output",
    "Grade not found in model output: The answer is wrong, because it adds twice.",
    "Could not extract JSON from llm-rubric response",
    "Failed to parse judge output",
    "NOT_PARSABLE",
    "Evaluation skipped: no prediction",
    "Judge response was empty.",
    TRACEBACK,
    TRACEBACK.replace("\n", " ").replace("# the model never omits it", ""),
    "TypeError: x is not a function\n    at grade (/srv/grade.js:4:11)",
    "Check threw error: no such key\nStack: Error: no such key\n    at eval (run.js:1:2)",
]
EXPLANATIONS = [
    "Error: 429 is not the sum of 400 and 19.",
    "Error: 500 should be 50.",
    "Error: 12 x 4 is 48.",
    "Arithmetic error: 429.",
    "Scoring error: credits the goal to Silva.",
    "API error: calls get_user with no id.",
    "Error: time out of the office is counted twice.",
    "Evaluation error: 2^3 is 8, not 6.",
    "Evaluation failed: the answer names the wrong city.",
    "The agent hit a 429 rate limit and gave up instead of retrying.",
    "Rate limit exceeded, but the agent kept on calling.",
    "Rate limit of 60 a minute is made up.",
    "Rate limit: the source gives 100 a minute, not 60.",
    "Ignores the stack trace, which points at line 9.",
    "Connection error in the logic between steps 2 and 3.",
    "RateLimitError is never caught.",
    "TimeoutError: the code loops for ever on an empty list.",
    "TypeError: passes a string where a number is needed.",
    "Traceback shows a KeyError, which it blames on the network.",
    f"The code crashes:\n{TRACEBACK}",
    f"{TRACEBACK}\nConverts before stripping the unit.",
    TRACEBACK.replace("ValueError: invalid literal for int()", "AssertionError: 4 != 5"),
    "Failed to parse the question, and answers another.",
    "Invalid JSON: a comma is missing.",
    "The judge failed to appear, says the summary; the source has no judge.",
    "Score not found in the table, yet it is quoted as 3-1.",
    "Unauthorized refund.",
]


@pytest.mark.parametrize("text", GRADER_ERRORS)
def test_a_graders_failure_is_set_aside_with_its_verdict(text):
    fields = read_corpus(pl.DataFrame({"explanation": [text] * 2, "score": [0, 1]})).fields
    assert fields["left_out", "faithful"].rows() == [("grader_error", None)] * 2


@pytest.mark.parametrize("text", EXPLANATIONS)
def test_talk_of_an_error_in_the_graded_work_is_an_explanation(text):
    assert read_corpus(pl.DataFrame({"explanation": [text]})).fields["left_out"].item() is None


HEADER, ROWS = "id,explanation,passed,step_id\n", "1,Bad sum,0,1\n2,Fine,1,2\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{ROWS}Total,,1,3\n",
        f"{HEADER}{ROWS},Grand total:,50%,\n",
        f"{HEADER}{ROWS}TOTAL,2 rows,,\n",
        f"{HEADER}{ROWS}Total: 2 rows\n",
        f"{HEADER}(id),(free text),0/1,-\n{ROWS}",
        f"{HEADER},,-,-\n{ROWS}",
        f"{HEADER}---,---,---,---\n{ROWS}",
        f"```csv\n{HEADER}{ROWS}```\n",
    ],
)
def test_totals_units_and_fences_are_no_rows(tmp_path, text):
    (tmp_path / "plain.csv").write_text(HEADER + ROWS)
    (tmp_path / "dressed.csv").write_text(text)
    plain, dressed = (read_corpus(tmp_path / f"{name}.csv") for name in ("plain", "dressed"))
    assert dressed.table.equals(plain.table)
    assert dressed.fields.equals(plain.fields)
    assert "skipped 1 line" in dressed.notes[0]


@pytest.mark.parametrize(
    "body", ['{"note": "A b"}\n{"note": "C d"}', '[{"note": "A b"},\n{"note": "C d"}]']
)
def test_json_may_be_in_a_code_fence(tmp_path, body):
    (path := tmp_path / "rows.json").write_text(f"```json\n{body}\n```\n")
    assert read_corpus(path).fields["explanation"].to_list() == ["A b", "C d"]


def test_rows_that_only_look_like_totals_are_kept():
    steps = [("Total", "Adds the tax twice"), ("Total: 45", None), ("Sum", "Wrong sum")]
    frame = pl.DataFrame(steps, ["step", "explanation"], orient="row")
    assert read_corpus(frame).table.equals(frame)


def test_an_outage_raises_no_alarm_and_a_threshold_is_remembered(example_folder, tmp_path):
    folder = copied(example_folder, tmp_path)
    rows = pl.read_ndjson(EXAMPLE).with_columns(score=0.2, model=pl.lit(None, pl.String))
    others = pl.DataFrame(
        [(text, 0.0) for text in GRADER_ERRORS * 4] + [("A fine answer.", 0.9)] * 50,
        ["explanation", "score"],
        orient="row",
    )
    pl.concat([rows, others], how="diagonal").write_csv(tmp_path / "second.csv")
    before = misstep.load(folder).taxonomy
    cli("ingest", tmp_path / "second.csv", "--into", folder, "--pass-at-least", "0.8")
    misstep.ingest(others[-1:], folder)
    after = misstep.load(folder).taxonomy
    assert after.unassigned["grader_error"] == len(GRADER_ERRORS) * 4
    assert after.unassigned["faithful"] == 51
    assert (len(after.categories), after.pending) == (len(before.categories), before.pending)
    assert not misstep.report(folder).tables["drift"]["change"].count()
