"""Cases, and the tests that compare two runs of them."""
