name: riverceval

on: pull_request

permissions:
  contents: read

jobs:
  skills:
    runs-on: ubuntu-latest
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
