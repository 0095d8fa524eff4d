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
  # test-existence has this rule too. Keep its id and finding equal there, so that a review gives it once.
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

  - id: untested-handler
    excludeFiles: *needs-no-tests
    keywords: [catch, except, recover()]
    pattern: '^\s{0,80}(?:(?:\} ?)?catch ?[({]|except(?: [\w.(), ]{1,160})?:|if \w{1,12} := recover\(\))'
    unless: 'ImportError|ModuleNotFoundError|KeyboardInterrupt'
    unlessChanged: *tests
    skipStrings: true
    maxFindings: 1
    finding:
      en: An error handler is added, and no test changes
      ja: エラー処理が追加されているが、テストの変更がない
    fix:
      en: Add a test that makes the call fail and checks what the caller gets
      ja: 呼び出しを失敗させ、呼び出し元への結果を確かめるテストを追加する
    severity: medium
    confidence: medium
