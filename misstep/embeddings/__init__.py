"""From explanations to the features that are clustered and classified."""
