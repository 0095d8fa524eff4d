- id: riverceval-review
  name: riverceval review
  description: Review the staged change with your review skills
  entry: riverceval review --staged --empty-ok
  language: python
  pass_filenames: false
  # pre-commit does not count deleted files, and would skip a commit that only deletes.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
