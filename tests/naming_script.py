"""A scripted LLM that answers each of naming's questions."""

import json
from itertools import count

from misstep.taxonomy.naming.llm_merging import MERGING
from misstep.taxonomy.naming.llm_patterns import NARROWING
from misstep.taxonomy.naming.llm_restating import RESTATING
from misstep.taxonomy.naming.llm_wording import CHECKING, NAMING, tidied

DEFINITION = "Something goes awry in one particular way."


def namer_script(name=None, vote=None, pattern=None, same=False, restate=None):
    """`name` and `pattern` get the prompt's JSON, `vote` its labels and a row, `restate` a text.

    By default each name is new and passes its checks, and there are no patterns or merges.
    """
    numbers, given, checked = count(), [], set()

    def kept(text):
        given.append(tidied(text))
        return text

    def reply(request):
        facts = json.loads(request.prompt)
        if request.system.startswith(NAMING):
            text = name(facts) if name else f"Slip k{next(numbers)}"
            return {"name": kept(text), "definition": DEFINITION}
        if request.system.startswith(CHECKING):
            labels = facts["labels"]
            if vote:
                return {at: vote(labels, row) for at, row in facts["explanations"].items()}
            chosen = next(one for one in given[::-1] if one in labels)
            if chosen in checked:  # its later checks are on rows that are not its own
                chosen = labels[0]
            checked.add(chosen)
            return dict.fromkeys(facts["explanations"], chosen)
        if request.system.startswith(NARROWING):
            return {"name": kept(pattern(facts)) if pattern else facts["category"]}
        if request.system.startswith(RESTATING):
            return {number: restate(text) for number, text in facts["explanations"].items()}
        assert request.system.startswith(MERGING)
        return {"same_fault": same}

    return reply


def asked(server, system):
    return [json.loads(r.prompt) for r in server.requests if r.system.startswith(system)]
