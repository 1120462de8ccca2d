"""Detect explanations that are just the grader's own error: an outage, no grade, or a crash.

Such a text starts with a program's error message and says nothing about the graded work.
"""

import polars as pl

GRADER = r"(llm[- ])?(grader|judge|scorer|evaluator|llm-rubric|grading|judging)"
ERROR_SOURCE = (
    rf"({GRADER}|scoring|eval(uation)?|api|llm|http|call|request|server|client|provider|runtime"
    r"|network|internal|unexpected|an|openai|anthropic|azure|gemini|bedrock)"
)
# What a harness puts before a message: "[ERROR] API error: ".
LABEL = (
    rf"(({ERROR_SOURCE}[ -]){{0,3}}(error|exception|failed|failure|fatal)( code| occurred)?"
    r"( (calling|during|in|from|while|running|generating)( [\w.-]+){1,3})?"
    r"|(with )?status( code)?|http(/[\d.]+)?)"
)
STATUS = r"(40[0-48]|41[35]|42[29]|50[0-4]|52\d)"
OUTAGE = (
    r"(rate[ _-]?limit(ed|[ _](exceeded|reached|error|hit))|too many requests"
    r"|(request|read|connection|gateway|api( call)?) (timed out|timeout)|deadline exceeded"
    r"|connection (error|refused|reset( by peer)?|aborted)|max retries exceeded|fetch failed"
    r"|internal server error|bad gateway|service (temporarily )?unavailable|overloaded_error"
    r"|(server|model|api) (is )?overloaded|quota exceeded|insufficient[ _]quota"
    r"|you exceeded your current quota|resource[ _](has been )?exhausted"
    r"|(invalid|incorrect|missing)[ _]api[ _]key( provided)?|context[ _]length[ _]exceeded"
    r"|this model's maximum context length is \d+ tokens|econn(reset|refused)|etimedout)"
)
# These could describe the graded work, so they count only after an error label or an HTTP status.
AMBIGUOUS_OUTAGE = (
    r"(time[d ]*out|overloaded|unauthori[sz]ed|forbidden|bad request|(client|server) error"
    r"|rate[ _-]?limit|(empty|no) response|content[ _]filter(ed)?)"
)
CLIENT_EXCEPTION = (
    r"(((openai|anthropic|litellm|httpx|httpcore|requests|urllib3|aiohttp|botocore|tenacity)\.[\w.]+"
    r"|([\w.]+\.)?(ratelimit|api\w*|authentication|badrequest|internalserver|serviceunavailable"
    r"|overloaded|connection|timeout|http(status)?|retry|throttling|jsondecode|outputparser)"
    r"(error|exception))|keyerror: '(score|grade|verdict|label|choices|reason|explanation)')"
)
NO_GRADE = (
    r"((grade|score|verdict|rating) not found"
    r"|no (grade|score|verdict|rating) (was )?(found|returned)"
    rf"|({GRADER}|evaluation) (text|output|response) (was|is) empty( or missing)?"
    rf"|({GRADER}|evaluation|analysis) skipped"
    r"|not[ _]parsable|(could not|couldn't|failed to|unable to|cannot) (parse|extract)"
    rf"( (a|the|valid|json|from))* ((grade|verdict)|{GRADER}('s)? (output|response|reply|result)))"
)
# What follows an error message: the end of the text, punctuation, or "after 3 retries".
TAIL = r"(\s*($|[.!:;,(\[{\n]|[-–—] )|\s+(for|after|while)\b)"
SEP = r"[\s:\])(,.–—-]+"
OPENING = rf"(?i)^[\W_]*({LABEL}{SEP})*"

MESSAGES = (
    rf"{OPENING}({STATUS}{SEP})?({OUTAGE}|{NO_GRADE}){TAIL}",
    rf"{OPENING}({LABEL}|{STATUS}){SEP}{AMBIGUOUS_OUTAGE}(\s*($|[.!:,(\[{{])|\s+(after|for url)\b)",
    rf"{OPENING}{CLIENT_EXCEPTION}\s*($|[:(\[])",
    rf"{OPENING}{LABEL}{SEP}{STATUS}\W*$",
    rf"{OPENING}({GRADER} (error|exception|crashed|timed out|timeout|(call )?failed)"
    rf"|error (during|calling|running) (the )?({GRADER}|evaluation))\s*($|[.:(])",
    r"(?i)^\W*((evaluation|scoring|api( call)?) (failed|error)|rate limit)\W*$",
    # Python's stack traces end in the exception. JavaScript's and Java's start with it.
    rf"{OPENING}traceback \(most recent call last\)"
    r"(:?[ .…]*$|(?s:.*)(\n[ \t]+|\s[\w.]*(error|exception|timeout)\b)[^\n]*\W*$)",
    rf'{OPENING}(exception in thread "\w+" )?[\w.$]*(error|exception)\b[^\n]*\n\s*at \S.*[:)]',
)
# These are grader errors whatever follows them.
UNMISTAKABLE = (
    rf"{OPENING}([\w.]+error{SEP})*(error code|api error){SEP}{STATUS}[^{{\n]{{0,30}}\{{.*\}}\W*$",
    rf"{OPENING}grade not found in model output\b",
    r"(?i)^[\w ]{0,40} threw (an )?error:(?s:.*)\n\s+at \S",
)
# Words that show a real diagnosis. AssertionError is one: it is a test failing the graded code.
DIAGNOSIS = (
    r"(?i)\b(the|this|its) (model|agent|assistant|student|solution|answer|step|code|script|summary"
    r"|response|function|program|query|tool)\b|\b(because|instead|should|ignor\w+|never|wrong\w*)\b"
    r"|\b(but|yet|so|and) it\b|\bassertionerror\b"
)
# Removed before looking for a diagnosis: providers' stock sentences, and stack frames.
STOCK = (
    r"(?im)^[ \t]+.*$|this model's maximum context|the response was filtered"
    r"|the model (is (currently )?overloaded|\S+ does not exist)"
)


def are_grader_errors(explanations: pl.Series) -> pl.Series:
    texts = explanations.drop_nulls()
    messages = texts.filter(_matches(texts, MESSAGES))
    bare = messages.filter(~messages.str.replace_all(STOCK, "").str.contains(DIAGNOSIS))
    failures = pl.concat([bare, texts.filter(_matches(texts, UNMISTAKABLE))])
    return explanations.is_in(failures.implode()).fill_null(False)


def _matches(texts: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    return pl.select(pl.any_horizontal(texts.str.contains(p) for p in patterns)).to_series()
