x-not-shipped: &not-shipped
  - "**/{test,tests,__tests__,__mocks__,e2e,testdata,fixtures,dist,vendor,node_modules}/**"
  - "**/*.test.*"
  - "**/*.spec.*"
  - "**/test_*.py"
  - "**/*_test.py"
  - "**/*_test.go"
  - "**/conftest.py"
  - "**/*.min.js"

# A comment that gives a reason. "Ignore" alone is none.
x-deliberate: &deliberate |-
  (?xi) (?://|/\*|\#) [^/\#]{0,100}?
  \b(?: best.effort | intentional | deliberate | on[ ]purpose | expected | optional | harmless | because | already
      | fall(?:s|ing)?.?(?:back|through) | no[nt].(?:fatal|critical) | may[ ]not | nosec | noqa | nolint | no-empty )

x-js-fix: &js-fix
  en: Log the error with its context, or rethrow it
  ja: 文脈を添えてエラーをログに残すか、再throwする
x-impact: &impact
  en: A failure looks like success and leaves no trace
  ja: 失敗が成功に見え、原因を追えなくなる

# Returning false is left alone in every language: that is how a predicate answers.
rules:
  - id: silent-catch
    files: &js ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}"]
    excludeFiles: *not-shipped
    keywords: [catch]
    pattern: '(?<=^\s{0,80}|\}\s{0,4})catch\s{0,4}(?:\([^()]{0,80}\)\s{0,4})?\{'
    block:
      only: '^(?:return(?: (?:null|undefined|\[\]|\{\}))?)?;?$'
    unlessNear: *deliberate
    skipComments: true
    skipStrings: true
    finding:
      en: A catch block swallows the error
      ja: catch が例外を握りつぶしている
    impact: *impact
    fix: *js-fix
    severity: low
    confidence: high

  - id: silent-rejection
    files: *js
    excludeFiles: *not-shipped
    keywords: [.catch(]
    pattern: |-
      (?x) \.catch\( (?:async[ ])?
      (?: (?:\([^()]{0,60}\)|\w{1,30})[ ]?=>[ ]? | function[ ]?\([^()]{0,60}\)[ ]? ) (?: \{ | (?=undefined\)) )
    block:
      only: '^(?:(?:return(?: (?:null|undefined|\[\]|\{\}))?)?;?$|undefined\))'
    unlessNear: *deliberate
    skipComments: true
    skipStrings: true
    finding:
      en: A promise's catch handler discards the rejection
      ja: Promise の catch が失敗を捨てている
    impact: *impact
    fix: *js-fix
    severity: low
    confidence: high

  # Naming a narrow exception shows that the author expects it, so only the broad ones count.
  - id: silent-except
    files: ["**/*.py"]
    excludeFiles: *not-shipped
    keywords: [except]
    pattern: '^\s{0,80}except(?: \(?(?:[\w.]{1,40}, ){0,4}(?:Base)?Exception(?:, [\w.]{1,40}){0,4}\)?(?: as \w{1,30})?)? ?:'
    block:
      only: '^(?:pass|\.\.\.|continue|return(?: (?:None|\[\]|\{\}))?)\s*(?:#.*)?$'
    unlessNear: *deliberate
    skipStrings: true
    finding:
      en: A broad except clause swallows every error
      ja: 範囲の広い except がすべての例外を握りつぶしている
    impact: *impact
    fix:
      en: Catch only the exception that you expect, or log it and raise it again
      ja: 想定する例外だけを捕捉するか、ログに残して再送出する
    severity: low
    confidence: high

  # A bare return may pass the error on through a named result.
  - id: dropped-error
    files: ["**/*.go"]
    excludeFiles: *not-shipped
    keywords: ["!= nil"]
    pattern: '\bif (?:[^;]{1,200}; )?err != nil \{'
    block:
      only: '^return (?:(?:nil|0|""|false|[\w.\[\]]{1,40}\{\}), ){0,4}nil\s*(?://.*)?$'
    unlessNear: *deliberate
    skipComments: true
    skipStrings: true
    finding:
      en: An error is checked and then dropped
      ja: エラーを確認した後に捨てている
    impact: *impact
    fix:
      en: Return the error, wrapped with %w, or log it
      ja: エラーを %w で包んで返すか、ログに残す
    severity: low
    confidence: medium
