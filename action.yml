name: riverceval
description: Test AI code reviewers and their review skills

inputs:
  args:
    description: The command and its options, quoted as in a shell. Variables and globs are not expanded.
    default: fixtures
  extras:
    description: Extras to install, such as llm
    default: ""
  python-version:
    description: The Python to run on, 3.11 or later
    default: "3.13"
  working-directory:
    description: The folder to run in
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RIVERCEVAL_PYTHON: ${{ steps.python.outputs.python-path }}
        RIVERCEVAL_ARGS: ${{ inputs.args }}
        RIVERCEVAL_EXTRAS: ${{ inputs.extras }}
      run: |
        venv="$RUNNER_TEMP/riverceval"
        [ -d "$venv" ] || "$RIVERCEVAL_PYTHON" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH${RIVERCEVAL_EXTRAS:+[$RIVERCEVAL_EXTRAS]}"
        # A tool's command may call riverceval. All of $venv/bin on the PATH would hide the user's own python.
        mkdir -p "$RUNNER_TEMP/riverceval-bin"
        ln -sf "$venv/bin/riverceval" "$RUNNER_TEMP/riverceval-bin/riverceval"
        export PATH="$RUNNER_TEMP/riverceval-bin:$PATH"
        exec "$venv/bin/python" -P -c '
        import os, shlex, sys
        os.execv(sys.executable, [sys.executable, "-P", "-m", "riverceval", *shlex.split(os.environ["RIVERCEVAL_ARGS"])])
        '
