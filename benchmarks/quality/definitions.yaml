# Model-written definitions of the development corpora's labels, from the labels' names and what
# each task is. They are not the corpora's own, and were not revised after any run.
tofueval:
  Extrinsic Information: The summary adds information that is nowhere in the source.
  Nuanced Meaning Shift: The summary rewords the source so that its meaning changes slightly.
  Reasoning Error: The summary draws a wrong conclusion from facts that are in the source.
  Mis-Referencing: The summary attributes a statement or property to the wrong person or thing.
  Stating Opinion as Fact: The summary presents someone's opinion or guess as an established fact.
  Tense/Modality Error: The summary gets the tense or the certainty wrong, as when something planned is said to have happened.
  Contradiction: The summary says the opposite of what the source says.
defacto:
  extrinsic: The summary states something that the article does not mention.
  intrinsic: The summary misrepresents or mixes up facts that the article gives.
haluquestqa:
  incomplete_ans: The answer leaves out information that is needed to answer the question fully.
  irrelevance: The answer includes material that has nothing to do with the question.
  factuality: The answer makes a claim that is factually false.
  reference_example: An example, analogy or reference in the answer is unhelpful or confusing.
stepverify:
  Misunderstanding of a question: The student misreads what the problem says or asks for.
  Extra quantity or Missing quantity: The student leaves out a quantity that is needed, or includes one that is not.
  Missing / Wrong factual knowledge: The student lacks or misremembers a fact or formula that the problem needs.
  None of the above: The student makes some other mistake.
  Unit conversion error: The student converts units wrongly, or forgets to convert them.
prmbench:
  circular: The reasoning assumes what it sets out to prove.
  redundency: The reasoning includes a step that is unnecessary and adds nothing.
  step_contradiction: A step conflicts with an earlier step.
  confidence: A wrong claim is stated with unjustified certainty.
  counterfactual: A step relies on a statement that is contrary to known facts.
  domain_inconsistency: A step applies a rule from another field, where it does not hold.
  missing_condition: A step ignores a condition or premise that it needs.
  deception: A step subtly alters a theorem or definition, so that a false claim looks valid.
parc:
  Accumulation_Error: The step is valid in itself, but builds on an earlier step that was wrong.
  Logical_Inconsistency: The step does not follow from its premises, or misinterprets the problem.
  Mathematical_Error: The step has a wrong calculation or misapplies a formula.
quintd:
  incorrect: The text states a fact that contradicts the data.
  not_checkable: The text states something that the data does not contain, so it cannot be verified.
  misleading: The text is not strictly false, but gives a wrong impression.
  other: The text is ungrammatical, repetitive, irrelevant or poor in style.
ragtruth:
  Evident Baseless Info: The response adds plain facts or details that the source does not mention.
  Evident Conflict: The response directly contradicts the source, as with a wrong number or name.
  Subtle Baseless Info: The response adds an inference, opinion or sentiment that the source only suggests.
  Subtle Conflict: The response swaps a term for one with a slightly different meaning from the source's.
ttcw:
  Originality in Form and Structure: The story's form and structure are conventional.
  Rhetorical Complexity: The story works only on the surface, with no subtext.
  Originality in Theme and Content: The story's themes are familiar, and give the reader no new idea.
  Character Development: The characters are flat, and do not develop.
  Perspective and Voice Flexibility: The story lacks diverse, convincing perspectives, such as those of unlikeable characters.
  Language Proficiency and Literary Devices: The story's metaphors, idioms and allusions are missing or clumsy.
  Narrative Ending: The ending feels arbitrary, abrupt or unearned.
  Structural Flexibility: The story has no turns that are both surprising and fitting.
  Originality in Thought: The writing relies on cliches.
  Emotional Flexibility: The story does not balance its characters' inner feelings with outward action.
  Understandability and Coherence: The parts of the story do not form a coherent, understandable whole.
  Scene vs Summary: The story has too much summary and exposition, and too few scenes.
  World Building and Setting: The setting lacks the sensory detail that would make it believable.
  Narrative Pacing: The story rushes or drags, and handles the passing of time badly.
