"""The English phrases with which a writer leads up to a fault, and which say nothing of it.

A grader has a few favourites, such as "However, it's worth noting that". Left in, they would
group rows by the phrase and not by the fault.
"""

import polars as pl

# A lead-in is made of these words alone, so "The unit error is that" is none. Model-written.
VAGUE_WORDS = """
    a an the this that these those one another other some all any its it it's there there's here
    i i'd i'm me my we our us you your what which where when while though although but yet and so
    is are was were be being been has have had having do does can could would should must may might
    will to of in on at for with from by as upon about despite after out up more most much very only
    also just even still too yes well if than again now then
    however nevertheless nonetheless unfortunately sadly regrettably admittedly additionally
    moreover furthermore besides lastly finally first firstly second secondly third overall
    ultimately specifically notably importantly crucially critically honestly frankly actually
    basically essentially interestingly surprisingly strictly clearly obviously perhaps possibly
    arguably apparently really indeed conversely meanwhile anyway hmm ok okay nit fyi imo
    said say speaking note notes noting noted notice noticed mentioning point points
    pointing pointed highlight highlighting flag flagging raise raising observe observed emphasize
    admit think feel felt believe find found see seems seem appears appear turns becomes stands
    argue suspect look looks looking reveals reveal consider considering keep bear mind need needs
    want like worth important necessary fair honest clear evident apparent sure afraid
    issue issues problem problems concern concerns weakness drawback downside shortcoming limitation
    flaw error mistake criticism critique complaint quibble nitpick caveat catch trouble thing area
    improvement room reason aspect matter observation feedback comment
    main major minor key primary core central fundamental real big bigger biggest small slight
    significant serious critical notable potential possible further additional final last
    close closer closely careful carefully deeper examination inspection review reading reflection
    analysis opinion view hand side whole fact case example instance particular addition general
    short balance contrast bottom line strengths effort
    alas oddly worryingly disappointingly seriously somewhat generally otherwise worse unfortunate
    concerning troubling concerned aware sorry hate picky frank please worry shame here's something
    things matters make noticing finding objection reservation difficulty defect fault blocker
    blocking falls goes down holds back keeps loses lost earning deducted higher lower full perfect
    score marks credit good fine nice solid strong promising sound start try work approach glance
    written response answer solution submission output model model's reader explanation
    severity high low
"""
WORD = "(?:" + "|".join(VAGUE_WORDS.replace("'", "['’]").split()) + r"|steps?\s\d+)"
# It is the longest run of them that ends in a pause or a conjunction, and leaves two words or more.
PAUSE = r"(?:\**[,;:\]]\**|\s?[—–]|\s-)"  # with any Markdown, as in "**Issue**:"
RUN = rf"(?:{WORD}{PAUSE}?\s)*{WORD}(?:{PAUSE}?\s(?:that|but|because)|{PAUSE})\s"
# "No" counts only as an answer, since "No mention that" states a fault.
NO = rf"no{PAUSE}\s"
# Only a sentence with a lead-in matches, as finding the group in a match is slow.
LEAD_IN = rf"(?i)^[-*\[\s]*(?:(?:{NO})?{RUN}|{NO})(\S+\s)"


def without_lead_in(sentence: pl.Expr) -> pl.Expr:
    rest = sentence.str.replace(LEAD_IN, "${1}")
    capitalised = rest.str.head(1).str.to_uppercase() + rest.str.slice(1)
    return pl.when(rest == sentence).then(sentence).otherwise(capitalised)
