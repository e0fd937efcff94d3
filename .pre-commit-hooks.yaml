- id: autoforge
  name: autoforge commit gate
  description: Refuse a push that would publish a credential or close the wrong issue.
  entry: git-autoforge hook pre-push
  language: rust
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
- id: autoforge-system
  name: autoforge commit gate
  description: The same, with the git-autoforge that is already on PATH.
  entry: git-autoforge hook pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
