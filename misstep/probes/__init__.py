"""BonaFide's method: tasks whose faithful steps are known, and labelled chains on them."""
