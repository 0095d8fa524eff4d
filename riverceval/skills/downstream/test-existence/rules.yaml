x-needs-no-tests: &needs-no-tests
  - "**/{scripts,examples,docs,migrations,generated,dist,vendor,node_modules}/**"
  - "**/*.config.*"
  - "**/*.min.js"
  - "**/*.pb.go"
x-tests: &tests
  - "**/{test,tests,__tests__,e2e,spec,testdata}/**"
  - "**/*.test.*"
  - "**/*.spec.*"
  - "**/test_*.py"
  - "**/*_test.py"
  - "**/*_test.go"
  - "**/{tests,conftest}.py"

rules:
  # coverage-gap has this rule too. Keep its id and finding equal there, so that a review gives it once.
  - id: untested-logic
    excludeFiles: *needs-no-tests
    keywords: [if, switch, throw, raise, panic(]
    pattern: |-
      (?x) ^\s{0,80} (?:\}[ ]?)? (?:else[ ])?
      (?: (?:if|switch)[ ]?\( | (?:if|elif|switch)[ ].{0,200}?(?:[:{]\s{0,4}(?:$|\#|//)|:[ ](?:return|raise)\b)
        | throw[ ](?:new[ ]|\w{1,40}\() | raise[ ][\w.]{0,40}[A-Z]\w{1,60}(?:\(|$) | panic\( )
    # Boilerplate that decides nothing.
    unless: '__name__ ==|TYPE_CHECKING|require\.main|err != nil|NotImplementedError'
    unlessChanged: *tests
    skipStrings: true
    maxFindings: 1
    finding:
      en: A branch or a thrown error is added, and no test changes
      ja: 分岐または例外が追加されているが、テストの変更がない
    fix:
      en: Add one to three tests that take the new path and check its result
      ja: 新しい経路を通って結果を確かめるテストを1〜3件追加する
    severity: medium
    confidence: medium
