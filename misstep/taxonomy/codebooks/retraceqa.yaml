# ReTraceQA's three (arXiv 2510.09351). The definitions and examples are model-written.
- name: Misinterpretation
  family: grounding # as in the paper
  definition: The step misunderstands what the question asks, or what an option means.
  examples:
    - It misreads the question, which asks for the least likely place and not the most likely.
    - The step takes the option in the wrong sense of the word.
    - This answers a different question from the one that was asked.
    - It overlooks a condition that the question states.
    - The scenario is misunderstood, so the step is about the wrong person.
- name: Hallucination
  family: grounding
  definition: The step understands the question, but relies on a false or invented fact.
  examples:
    - It says that penguins can fly, which is factually false.
    - The step makes up a detail that is nowhere in the question.
    - No such custom exists. The claim is invented.
    - This contradicts the given facts, which say the opposite.
    - The date and the name that it gives are wrong.
- name: Reasoning
  family: inference
  definition: The step has its facts right, but draws a conclusion that does not follow from them.
  examples:
    - The facts are right, but the conclusion does not follow from them.
    - It jumps from one case to a rule about all of them.
    - The step reverses cause and effect.
    - It rules the option out and then chooses it, contradicting itself.
    - The argument is circular, as it assumes what it should show.
