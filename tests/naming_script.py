"""A scripted LLM that answers each of naming's questions."""

import json
from itertools import count

from misstep.taxonomy.naming.llm_merging import MERGING
from misstep.taxonomy.naming.llm_patterns import NARROWING
from misstep.taxonomy.naming.llm_restating import RESTATING
from misstep.taxonomy.naming.llm_wording import CHECKING, NAMING

DEFINITION = "Something goes awry in one particular way."


def namer_script(name=None, vote=lambda _: "B", pattern=None, same=False, restate=None):
    """Each function gets the prompt's JSON, but `restate` gets one explanation.

    By default each name is new and passes its check, and there are no patterns or merges.
    """
    numbers = count()

    def reply(request):
        facts = json.loads(request.prompt)
        if request.system.startswith(NAMING):
            given = name(facts) if name else f"Slip k{next(numbers)}"
            return {"name": given, "definition": DEFINITION}
        if request.system.startswith(CHECKING):
            return dict.fromkeys(facts["explanations"], vote(facts))
        if request.system.startswith(NARROWING):
            return {"name": pattern(facts) if pattern else facts["category"]}
        if request.system.startswith(RESTATING):
            return {number: restate(text) for number, text in facts["explanations"].items()}
        assert request.system.startswith(MERGING)
        return {"same_fault": same}

    return reply


def asked(server, system):
    return [json.loads(r.prompt) for r in server.requests if r.system.startswith(system)]
