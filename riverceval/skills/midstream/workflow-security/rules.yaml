x-marked: &marked '#\s*(?:nosec|nosemgrep)\b'

rules:
  - id: privileged-trigger
    keywords: [pull_request_target]
    pattern: '^\s{0,12}(?:- |["'']?on["'']?:[\w\[, ]{1,120}?)?pull_request_target\b'
    # These actions need the trigger, and run nothing from the pull request.
    unlessFileHas: 'uses: (?:actions/(?:labeler|first-interaction)|dependabot/fetch-metadata)@'
    unlessComment: *marked
    finding: pull_request_target gives pull requests from forks a run with secrets and a write token
    fix: Use pull_request, or make sure that no job runs anything from the pull request
    severity: medium
    confidence: medium

  - id: untrusted-checkout
    keywords: [head, refs/pull/, pr checkout]
    pattern: |-
      (?x) \bref:[ ]["']? (?: \$\{\{[ ]?github\.(?:head_ref|event\.(?:pull_request\.head\.|workflow_run\.head_)) | refs/pull/ )
      | \bgh[ ]pr[ ]checkout\b
    ifFileHas: '^[^#]{0,120}\bpull_request_target\b'
    unlessComment: *marked
    skipComments: true
    finding: A privileged workflow checks out the pull request's own code
    impact: The author of any pull request can run code with the repository's secrets
    fix: Build the code under pull_request, and keep privileged steps in a workflow that never runs it
    severity: critical
    confidence: high

  - id: write-all
    keywords: [write-all]
    pattern: '^\s{0,12}permissions:\s{1,8}["'']?write-all\b'
    unlessComment: *marked
    finding: The workflow's token may write to everything
    fix: "Start from `contents: read`, and grant each job only the scopes that it uses"
    severity: high
    confidence: high

  - id: script-injection
    keywords: [github.event., github.head_ref]
    pattern: |-
      (?x) \$\{\{ \s{0,4} (?:toJSON\()? github\.
      (?: head_ref
        | event\.[\w.\[\]*]{1,60}?
          (?<=[._]) (?:title|body|message|page_name|head\.ref|head\.label|head_branch|(?:author|committer)\.(?:name|email)) )
      \)? \s{0,4} (?:\}\}|\|\|)
    # The value of any other key, as under env: or with:, is data and not a script.
    unless: '^\s*(?:- )?(?!run:|script:)[\w-]{1,80}:\s'
    unlessNear: '^\s*(?!run:|script:)(?:[A-Z_]{1,60}|body|message|text|payload|group):\s[|>]'
    unlessComment: *marked
    skipComments: true
    finding: Text that an outsider chooses is expanded inside a script
    impact: A crafted title, comment or branch name runs as code in the job
    fix: Pass the value through `env:` and quote the variable in the script
    severity: high
    confidence: high

  - id: action-on-branch
    keywords: ["@main", "@master"]
    pattern: '^\s{0,24}(?:- )?uses: ["'']?[\w.-]{1,60}/[\w./-]{1,160}@(?:main|master)(?![\w./-])'
    # Reusable workflows nearly always come from the same organisation.
    unless: 'uses: ["'']?(?:actions|github)/|/\.github/workflows/'
    unlessComment: *marked
    finding: A third-party action is taken from a branch that can change at any time
    fix: Pin the action to a full commit hash
    severity: medium
    confidence: high
