"""Split reasoning text into steps."""

import re
from itertools import pairwise

PARAGRAPH = re.compile(r"(?s)<paragraph_\d+>(.*?)(?=</?paragraph_\d+>|\Z)")
CODE = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```")
HEADING = re.compile(r"(?m)^#{1,3} .*\s+")  # it belongs to the step under it
BLANK_LINE = re.compile(r"\n\s*\n")
LINE_END = re.compile(r"\n")
ANSWER = r"[#*_ ]*(?:(?:so|thus|therefore),? )?(?:the )?(?:final )?answer\b|#### "
BLANK_OR_NEW_STEP = re.compile(rf"(?i)\n\s*\n|\n(?=[#*_ -]*step \d|[#*_]*\d+[.)][*_]* |{ANSWER})")
CLOSING = re.compile(rf"(?i)\s*(?:{ANSWER}|\W*boxed)")


def split_steps(text: str, *, by_paragraph: bool = False) -> list[str]:
    """Split at ReTraceQA's tags, else at blank and numbered lines, else at line ends.

    Gold labels that count paragraphs need `by_paragraph`. A block of code is never split.
    """
    if tagged := PARAGRAPH.findall(text):
        return [part.strip() for part in tagged]  # an empty one keeps the others' numbers right
    text = re.sub(r"\r\n?", "\n", text).strip()
    paragraphs = _split(text, BLANK_LINE)
    if by_paragraph and len(paragraphs) > 1:
        return paragraphs
    # A blank line before the answer alone does not show that steps are paragraphs.
    if len(paragraphs) < 2 or (len(paragraphs) == 2 and CLOSING.match(paragraphs[1])):
        return _split(text, LINE_END)
    return _split(text, BLANK_OR_NEW_STEP)


def _split(text: str, boundary: re.Pattern[str]) -> list[str]:
    masked = CODE.sub(lambda code: "`" * len(code[0]), text)
    if boundary is not BLANK_LINE:
        masked = HEADING.sub(lambda heading: heading[0].rstrip().ljust(len(heading[0])), masked)
    cuts = [0, *(found.end() for found in boundary.finditer(masked)), len(text)]
    return [part for start, end in pairwise(cuts) if (part := text[start:end].strip())]
