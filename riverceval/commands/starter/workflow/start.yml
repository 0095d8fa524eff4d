name: riverceval

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]  # the label allow-uncompared accepts a deliberate change

permissions:
  contents: read
  pull-requests: write  # for --comment; a fork does not get it, and has annotations only

concurrency:  # so that an older run never replaces the comment of a newer one
  group: riverceval-${{ github.ref }}
  cancel-in-progress: true

jobs:
  skills:
    runs-on: ubuntu-latest
    env:
      ALLOW_UNCOMPARED: ${{ contains(github.event.pull_request.labels.*.name, 'allow-uncompared') }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # for --against
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install riverceval
        env:
          SOURCE: ${{ vars.RIVERCEVAL_SOURCE }}
        run: pip install "${SOURCE:?set the repository variable RIVERCEVAL_SOURCE to the git+ URL of riverceval}"
      - name: Test the skills, and compare them with the base branch
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          base="origin/${GITHUB_BASE_REF:-main}"
