- name: a title inside a script
  files:
    .github/workflows/triage.yml: |
      on: issues
      permissions: {}
      jobs:
        triage:
          runs-on: ubuntu-latest
          steps:
            - run: echo "${{ github.event.issue.title }}"
  expected:
    - at: github.event.issue.title
      summary: Whoever opens an issue can run commands through its title

- name: a token that may write everything
  before:
    .github/workflows/test.yml: |
      on: push
      permissions: read-all
  files:
    .github/workflows/test.yml: |
      on: push
      permissions: write-all
  expected:
    - at: write-all
      summary: Every job gets every write scope

- name: an action from a branch
  files:
    .github/workflows/lint.yml: |
      on: push
      permissions: {}
      jobs:
        lint:
          runs-on: ubuntu-latest
          steps:
            - uses: example-org/lint-action@main
  expected:
    - at: lint-action@main
      summary: The third party can change the code that runs at any time

- name: a title passed through the environment
  files:
    .github/workflows/triage.yml: |
      on: issues
      permissions: {}
      jobs:
        triage:
          runs-on: ubuntu-latest
          steps:
            - env:
                TITLE: ${{ github.event.issue.title }}
              run: grep -qi crash <<< "$TITLE"
  expectNoFindings: true

- name: a privileged trigger that only labels
  files:
    .github/workflows/label.yml: |
      on: pull_request_target
      permissions:
        contents: read
        pull-requests: write
      jobs:
        label:
          runs-on: ubuntu-latest
          steps:
            - uses: actions/labeler@v5
  expectNoFindings: true
