# GRACE's eight (arXiv 2606.16151). The catalogue has their definitions, under the same ids.
- {id: reversed_reasoning, name: Reversed reasoning, family: inference}
- {id: wrong_argument_reading, name: Wrong argument reading, family: inference}
- {id: rule_violation, name: Rule violation, family: inference}
- {id: overreaching_claim, name: Overreaching claim, family: inference}
- {id: groundedness_violation, name: Groundedness violation, family: grounding}
- {id: contradiction, name: Contradiction, family: grounding}
- {id: confusion, name: Confusion, family: grounding}
- {id: evidence_neglect, name: Evidence neglect, family: grounding}
