x-loosely-typed: &loosely-typed
  - "**/{test,tests,generated,vendor}/**"
  - "**/test_*.py"
  - "**/*_test.py"
  - "**/*_pb2.py"

rules:
  - id: blanket-ignore
    excludeFiles: *loosely-typed
    keywords: [ignore]
    pattern: '(?<=^|\s)# ?(?:type|pyright): ?ignore\s{0,8}(?:$|#|- )'
    skipStrings: true
    maxFindings: 3
    finding: A suppression with no error code hides every type error on its line
    fix: "Correct the type, or name the error, as in `# type: ignore[arg-type]`"
    severity: low
    confidence: high

  - id: unchecked-file
    excludeFiles: *loosely-typed
    keywords: [ignore-errors]
    pattern: '^# ?mypy: ?ignore-errors\b'
    skipStrings: true
    finding: Type checking is switched off for the whole file
    fix: Suppress single errors by their code, so that new ones still show
    severity: medium
    confidence: high
