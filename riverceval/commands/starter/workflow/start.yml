name: riverceval

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]  # the label allow-uncompared accepts a deliberate change

permissions:
  contents: read
  pull-requests: write  # for --comment; a fork does not get it, and has annotations only

concurrency:  # a newer run makes an older one needless
  group: riverceval-${{ github.ref }}
  cancel-in-progress: true

jobs:
  skills:
    runs-on: ubuntu-latest
    env:
      ALLOW_UNCOMPARED: ${{ contains(github.event.pull_request.labels.*.name, 'allow-uncompared') }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # for --against
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install riverceval
        run: pip install SOURCE
      - name: Test the skills, and compare them with the base branch
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          base="origin/${GITHUB_BASE_REF:-main}"
