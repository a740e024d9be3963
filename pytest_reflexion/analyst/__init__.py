"""The process that judges a run, on another core while the tests are still going.

It keeps git, the checkers and pydantic out of pytest's process, where they would cost the tests
time, and where the project's code could have patched or replaced any of them.
"""
