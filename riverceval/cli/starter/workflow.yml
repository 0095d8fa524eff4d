name: riverceval

on: pull_request

permissions:
  contents: read

jobs:
  skills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install riverceval
        env:
          SOURCE: ${{ vars.RIVERCEVAL_SOURCE }}
        run: pip install "${SOURCE:?set the repository variable RIVERCEVAL_SOURCE to the git+ URL of riverceval}"
      - run: riverceval fixtures --verbose
      - run: riverceval planner
        if: ${{ !cancelled() }}
