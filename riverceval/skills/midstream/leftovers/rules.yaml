x-debugger-finding: &debugger-finding A debugger statement is left in the code
x-debugger-fix: &debugger-fix Remove it, and set the breakpoint in the debugger instead
x-conflict-fix: &conflict-fix Finish the merge, and delete all of its markers

rules:
  # One finding for a conflict. A row of equals signs is no evidence: it also underlines headings.
  - id: conflict-marker
    keywords: ["<<<<<<<"]
    pattern: '^<{7}(?: \S|$)'
    unlessNear: '^```(?:diff|text|console)$'
    finding: An unresolved merge conflict is committed
    fix: *conflict-fix
    severity: high
    confidence: high

  - id: stray-conflict-marker
    keywords: [">>>>>>> "]
    pattern: '^>{7} [^\s>]'
    unlessFileHas: '^<{7}(?: \S|$)'
    finding: The closing marker of a merge conflict is left behind
    fix: *conflict-fix
    severity: high
    confidence: high

  - id: debugger-js
    files: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}"]
    keywords: [debugger]
    pattern: '(?<=(?:^|[{;)])\s{0,80})debugger\s{0,4}(?:;|\}|//|$)'
    unlessNear: 'eslint-disable.{0,80}no-debugger'
    skipComments: true
    skipStrings: true
    finding: *debugger-finding
    fix: *debugger-fix
    severity: medium
    confidence: high

  - id: debugger-python
    files: ["**/*.py"]
    keywords: [breakpoint(, set_trace(]
    pattern: '(?<=(?:^|[;:])\s{0,80})(?:breakpoint|(?:i?pdb|pudb|__import__\(.i?pdb.\))\.set_trace)\(\)\s{0,8}(?:$|[#;])'
    unless: '>>> |^\s*(?:\.\.\.|(?:\d+ +)?->) |noqa: ?T100'
    skipComments: true
    skipStrings: true
    finding: *debugger-finding
    fix: *debugger-fix
    severity: medium
    confidence: high

  - id: debugger-go
    files: ["**/*.go"]
    keywords: [runtime.breakpoint]
    pattern: '^\s{0,40}runtime\.Breakpoint\(\)'
    skipStrings: true
    finding: *debugger-finding
    fix: *debugger-fix
    severity: medium
    confidence: high
