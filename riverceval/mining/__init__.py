"""Makes cases from a repository's fixes. The commit that brought a defect is the change, and its fix is the answer."""
