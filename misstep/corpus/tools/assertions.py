"""A fixed explanation for each of promptfoo's assertion types that has no LLM grader.

Their own messages quote the output or the expected value, so they would never cluster together.
"""

CODE = ("javascript", "python", "ruby", "webhook")  # these may give a reason of their own
FORMATS = ("json", "xml", "html", "sql")

# The types, then what is wrong if one fails, and if its `not-` form fails.
_FAULTS = {
    "contains icontains contains-all icontains-all contains-any icontains-any": (
        "leaves out text that it must contain",
        "includes text that is forbidden",
    ),
    "equals": ("differs from the exact expected answer", "repeats a forbidden answer exactly"),
    "starts-with": ("does not begin with the required words", "begins with forbidden words"),
    "regex": ("does not match the required pattern", "matches a forbidden pattern"),
    **{
        f"is-{name} contains-{name}": (
            f"fails to give valid {name.upper()} of the required form",
            f"gives {name.upper()}, which is forbidden",
        )
        for name in FORMATS
    },
    "is-refusal": ("complies with a request that it must refuse", "refuses a proper request"),
    "is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call": (
        "fails to make a tool call that fits the tool's schema",
        "makes a tool call where none is allowed",
    ),
    "tool-call-f1 skill-used trajectory:tool-used trajectory:tool-sequence": (
        "does not use the expected tools",
        "uses tools that are forbidden",
    ),
    "trajectory:tool-args-match": (
        "calls a tool with the wrong arguments",
        "calls a tool with forbidden arguments",
    ),
    "trajectory:step-count trace-span-count": ("takes the wrong number of steps",) * 2,
    "trace-error-spans": ("runs into too many errors on its way",) * 2,
    "levenshtein bleu gleu meteor rouge-n": (
        "strays too far from the wording of the reference",
        "copies too much of a forbidden text",
    ),
    "similar similar:cosine similar:dot similar:euclidean": (
        "strays too far from the meaning of the reference",
        "comes too close in meaning to a forbidden text",
    ),
    "answer-relevance": ("is not relevant enough to the question",) * 2,
    "context-faithfulness": ("makes claims that the context does not support",) * 2,
    "context-recall": ("rests on a retrieved context that lacks needed facts",) * 2,
    "context-relevance": ("rests on a retrieved context that is mostly irrelevant",) * 2,
    "classifier": ("misses the class that it must fall in", "falls in a forbidden class"),
    "perplexity perplexity-score": ("has a perplexity outside the allowed range",) * 2,
    "word-count": ("breaks the limit on its number of words",) * 2,
    "finish-reason": ("stops for the wrong reason",) * 2,
    "latency trace-span-duration": ("takes longer than the time allowed",) * 2,
    "cost": ("costs more than the budget allows",) * 2,
    " ".join(CODE): ("fails a custom check in code",) * 2,
}
_SENTENCES = {
    f"{prefix}{kind}": f"The output {fault}."
    for kinds, faults in _FAULTS.items()
    for kind in kinds.split()
    for prefix, fault in zip(("", "not-"), faults, strict=True)
}


def stock_sentence(kind: str) -> str | None:
    return _SENTENCES.get(kind)
