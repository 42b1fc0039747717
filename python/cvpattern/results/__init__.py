"""What discovery returns (:mod:`.model`), and the forms that it can be given."""
