"""Which LLM, if any, may be shown a folder's text."""

from misstep.llm import connect
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Settings
from misstep.store.consent import allow_llm, llm_allowed
from misstep.taxonomy.naming.llm_naming import LlmSession

NO_LLM = "none"


def namer_for(
    taxonomy_id: str, settings: Settings, named: str | None, notes: list[str]
) -> LlmSession | None:
    """The LLM to name categories with: `named`, which is saved in `settings`, or the saved one."""
    if named == NO_LLM:
        settings.llm = None
    elif named:
        namer = LlmSession(connect(named))
        settings.llm = named
        allow_llm(taxonomy_id, named)
        return namer
    if not settings.llm:
        return None
    if not llm_allowed(taxonomy_id, settings.llm):
        notes.append(
            f"The folder names the LLM {settings.llm!r}, which you have not named for it on this "
            "machine, so no text is sent there. Give --llm to use it."
        )
        return None
    try:
        return LlmSession(connect(settings.llm))
    except MisstepError as error:  # a missing key must not hold up a scheduled batch
        notes.append(f"The LLM is not used: {error}")
        return None
