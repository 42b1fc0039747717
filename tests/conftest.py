from hypothesis import settings

# The same examples on every run, no timing, and no files left in the tree.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
