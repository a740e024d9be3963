- id: reflexion
  name: reflexion
  description: Refuse a commit that is not really done. Fresh evidence is used as it is.
  entry: reflexion verify --run
  # The tests need the project's own environment, not an isolated one.
  language: system
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
