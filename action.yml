name: riverceval
description: Test AI code reviewers and their review skills

inputs:
  args:
    description: The command and its options, quoted as in a shell. Variables and globs are not expanded.
    default: fixtures
  comment:
    description: With true, keep the report in a comment on the pull request. The job needs `pull-requests` to be `write`.
    default: "false"
  allow-uncompared:
    description: With true, --against accepts what it could not compare. By default, if the pull request has the label of this name.
    default: ${{ contains(github.event.pull_request.labels.*.name, 'allow-uncompared') }}
  token:
    description: The token for comments, --pr and hosted bots, unless GITHUB_TOKEN or GH_TOKEN is set
    default: ${{ github.token }}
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
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false  # the job's own python stays as it is
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RIVERCEVAL_PYTHON: ${{ steps.python.outputs.python-path }}
        RIVERCEVAL_ARGS: ${{ inputs.args }}
        RIVERCEVAL_COMMENT: ${{ inputs.comment }}
        RIVERCEVAL_ALLOW_UNCOMPARED: ${{ inputs.allow-uncompared }}
        RIVERCEVAL_TOKEN: ${{ inputs.token }}
        RIVERCEVAL_EXTRAS: ${{ inputs.extras }}
      run: |
        # Without update-environment, nothing tells a Python in an unusual tool cache where its library is.
        "$RIVERCEVAL_PYTHON" -c "" 2> /dev/null || export LD_LIBRARY_PATH="${RIVERCEVAL_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        venv="$RUNNER_TEMP/riverceval"
        [ -d "$venv" ] || "$RIVERCEVAL_PYTHON" -m venv "$venv"
        RIVERCEVAL_TOKEN="" "$venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH${RIVERCEVAL_EXTRAS:+[$RIVERCEVAL_EXTRAS]}"
        # A tool's command may call riverceval. All of $venv/bin on the PATH would hide the user's own python.
        mkdir -p "$RUNNER_TEMP/riverceval-bin"
        ln -sf "$venv/bin/riverceval" "$RUNNER_TEMP/riverceval-bin/riverceval"
        export PATH="$RUNNER_TEMP/riverceval-bin:$PATH"
        exec "$venv/bin/python" -P -c '
        import os, re, shlex, sys
        words = shlex.split(os.environ["RIVERCEVAL_ARGS"])
        if (comment := os.environ.get("RIVERCEVAL_COMMENT", "")).lower() not in ("", "false"):
            words.append(f"--comment={comment}")
        is_allowed = os.environ.get("RIVERCEVAL_ALLOW_UNCOMPARED", "").lower() == "true"
        if is_allowed and words[:1] in (["fixtures"], ["eval"], ["planner"]):
            words.append("--allow-uncompared")
        # A run that does not call GitHub does not get the token.
        token = os.environ.pop("RIVERCEVAL_TOKEN", "")
        calls_github = any(re.match(r"--(comment|pr)(=|$)|([^=]*=){0,2}github:", word) for word in words)
        if calls_github and not (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")):
            os.environ["GITHUB_TOKEN"] = token
        os.execv(sys.executable, [sys.executable, "-P", "-m", "riverceval", *words])
        '
