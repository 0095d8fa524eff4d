x-not-shipped: &not-shipped
  - "**/{test,tests,__tests__,__mocks__,e2e,testdata,fixtures,dist,vendor,node_modules}/**"
  - "**/*.test.*"
  - "**/*.spec.*"
  - "**/test_*.py"
  - "**/*_test.py"
  - "**/*_test.go"
  - "**/conftest.py"
  - "**/*.min.js"
x-js: &js ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,html}"]
x-python: &python ["**/*.py"]
x-code: &code ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,html,py,go}"]

# Marks by which other scanners record that someone has judged the line. A mark counts whichever of its scanner's
# checks it names, but ESLint's must name none or one about security.
x-marked: &marked |-
  (?x) (?:\#|//|/\*) \s* (?: nosec | nosemgrep | gosec:disable | nolint: [\w, -]{0,200}? \b(?:gosec|all) ) \b
  | \#\s* (?i:noqa): [\w, ]{0,200}? \bS\d{3}\b
  | \beslint-disable-line (?: \s*(?:$|--|\*/) | \b.{0,200}? (?:eval|no-new-func|danger|v-html|unsanitized|secur|secret) )
# bandit and ruff read no mark above a line.
x-marked-above: &marked-above |-
  (?x) (?://|/\*) \s* (?: \#?nosec | gosec:disable | nolint: [\w, -]{0,200}? \b(?:gosec|all) ) \b
  | (?:\#|//|/\*) \s* nosemgrep \b
  | \beslint-disable(?:-next-line)?
    (?: \s*(?:$|--|\*/) | [ ].{0,200}? (?:eval|no-new-func|danger|v-html|unsanitized|secur|secret) )
# These two count outside comments too, since JSON has none.
x-allowed-secret: &allowed-secret 'allowlist secret|gitleaks:allow'

x-secret-impact: &secret-impact
  en: Anyone who can read the repository or its history can use it
  ja: リポジトリや履歴を読める人なら誰でも使えてしまう
x-secret-fix: &secret-fix
  en: Revoke it, and read the new value from the environment or a store such as GitHub Secrets
  ja: この値を失効させ、新しい値は環境変数や GitHub Secrets などの保管先から読み込む
x-sql-fix: &sql-fix
  en: Pass values as bound parameters, and pick column names from a fixed list
  ja: 値はバインドパラメータで渡し、列名は固定の一覧から選ぶ
x-shell-finding: &shell-finding
  en: A shell runs a command that is built at run time
  ja: 実行時に組み立てたコマンドをシェルに渡している
x-shell-fix: &shell-fix
  en: Start the program directly with a list of arguments, without a shell
  ja: シェルを介さず、引数のリストでプログラムを直接起動する
x-eval-finding: &eval-finding
  en: A string that is not a constant is run as code
  ja: 定数ではない文字列をコードとして実行している
x-eval-fix: &eval-fix
  en: Parse the text as data, or look the operation up in a fixed table
  ja: 文字列はデータとして解析するか、固定の対応表から処理を選ぶ

rules:
  # Comments count here: a token that is commented out has leaked all the same.
  - id: known-token
    excludeFiles: *not-shipped
    keywords: [akia, asia, ghp_, gho_, ghu_, ghs_, ghr_, github_pat_, glpat-, xox, k_live_, sk-, aiza, npm_, pypi-,
               hooks.slack, private key, .eyj]
    pattern: |-
      (?x) (?<![\w-])
      (?P<secret>
          (?:AKIA|ASIA) [A-Z0-9]{16} \b
        | (?:gh[pousr]|npm)_ [A-Za-z0-9]{36,255}
        | (?:github_pat_|glpat-|xox[abprs]-\d|[sr]k_live_|pypi-AgE) [\w-]{16,255}
        | sk- (?:(?:proj|ant|svcacct)-[\w-]{24,255} | [A-Za-z0-9]{32,255})
        | AIza [\w-]{35}
        | eyJ [\w-]{10,500} \.eyJ [\w-]{10,2000} \. [\w-]{20,1000}
        | hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{20,40}
        | -----BEGIN[ ] (?:[A-Z]{2,9}[ ])? PRIVATE[ ]KEY----- (?: \s*$ | (?:\\r)?\\n [\w+/=\\]{16,8000} )
      )
    unless: '(?i)x{12}|allowlist secret|gitleaks:allow'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    secret: true
    finding:
      en: A credential in a known provider's format is committed
      ja: 既知の形式の認証情報がコミットされている
    impact: *secret-impact
    fix: *secret-fix
    severity: critical
    confidence: high

  # The name must end in the secret word, so tokenUrl and PASSWORD_FIELD are silent. A value under 20 characters must
  # look generated, except for passwords and signing secrets, which people make out of words. So must any _KEY's.
  # The pattern finds a quote and looks back for the name, which is quicker than trying every name at every column.
  - id: secret-literal
    excludeFiles: *not-shipped
    keywords: [token, secret, pass, pwd, key, bearer, credential]
    pattern: |-
      (?xi)
      ["'`]
      (?: Bearer[ ]
        | (?<= (?: (?P<worded> pass(?:word|wd|phrase) | (?:jwt|session|signing|cookie)_?secret | secret_?key )
                 | token | secret | [_-](?:pass|pwd) | (?:api|access|private|signing|encryption|auth|master)[_-]?key
                 | (?P<vague> credentials? | (?<!(?:public|site|cache|idempotency)_?)(?-i:_KEY|_key|Key) ) )
               (?<!(?:page|next|sync|public|publickey)_?token) (?:_?(?:base|prod|live|value))?
               (?:["']\]?)? (?: :[ ]?[\w\[\]| ]{1,24}?[ ]?= | [ ]string[ ]= | [ ]{0,24}:?= | : | (?<=["'])[ ]: )
               [ ]{0,24} (?:\[\]byte\(|[br])? ["'`] ) )
      (?= [^\s"'`]{8,500}+ ["'`] )
      (?! [/.~^<%$@\#] | \d{1,4}\.\d{1,4}\. | (?-i:[A-Z_]{1,24}+\d{0,2})["'`] | \w{2,12}:[/\w]
        | [\w/-]{0,60}+\.[a-z]{2,30}[."'`]
        | [\w-]{0,40}? (?:your|change.?(?:me|this)|replace|placeholder|redacted|xxxx|\*\*\*|\.\.\.)
        | (?!super|my.?secret) (?:[a-z]{1,20}\d?[_-]){0,5} [a-z]{0,20}
          (?:token|(?:password|credential)[a-z_-]{0,30}|_secret|_key) ["'`] )
      (?(vague) (?=[a-z]{0,60}\d) (?=[a-z\d]{20}) )
      (?(worded) (?=[^\s"'`]{12}|[^\s"'`]{0,11}\d) | (?=[^\s"'`]{12}) (?=[^\s"'`]{0,60}\d|[a-z]{16}|[^\s"'`]{20}) )
      (?P<secret> (?-i:[^\s"'`{}<>\x80-\U0010ffff]{8,500}+) ) ["'`]
    unless: *allowed-secret
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    secret: true
    finding:
      en: A long literal is given to a name that holds a secret
      ja: 秘密情報を表す名前に長いリテラルが直接書かれている
    impact: *secret-impact
    fix: *secret-fix
    severity: critical
    confidence: high

  # The same without quotes, which in code would be the name of a variable.
  - id: secret-setting
    files: ["**/*.{yaml,yml,ini,cfg,conf,properties,env,sh}", "**/.env*", "**/.npmrc", "**/Dockerfile*"]
    excludeFiles:
      # Code and prose that only start with such a name, as .env.ts and DockerfileParser.java do.
      - "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,html,py,go,java,kt,cs,rs,rb,php,md}"
      - "**/{test,tests,__tests__,e2e,testdata,fixtures,locales,i18n}/**"
      - "**/*.{example,sample,template,test}"
      - "**/*.example.*"
    keywords: [token, secret, pass, pwd, key]
    pattern: |-
      (?xi)
      (?: (?P<worded> pass(?:word|wd|phrase) | (?:jwt|session|signing|cookie)_?secret | secret_key )
        | token | secret | [_-](?:pass|pwd) | (?:api|secret|access|private|signing|encryption|auth|master)[_-]?key )
      [ ]{0,24}+ [:=] [ ]{0,24}+ (?= \S{8,500}+ (?:$|\s{1,40}+(?:$|[\#\\])) )
      (?! [/.~%@!*&\#] | \w{2,12}:[/\w] | [\w/-]{0,60}+\.[a-z]{2,30}\b
        | [\w-]{0,40}? (?:your|change.?(?:me|this)|replace|placeholder|redacted|xxxx|\.\.\.)
        | (?:[a-z]{1,20}\d?[_-]){0,5} [a-z]{0,20} (?:token|password|[_-]secret|_key) (?!\S) )
      (?(worded) (?!(?-i:[A-Z_]{1,60})(?!\S)) (?=\S{12}|\S{0,60}\d) | (?=\S{12}) (?=\S{0,60}\d|[a-z]{28}) )
      (?P<secret> (?-i:[^\s"'`${}<>()\[\x80-\U0010ffff]{8,500}+) ) (?!\S)
    unless: *allowed-secret
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    secret: true
    finding:
      en: A configuration file holds a secret in plain text
      ja: 設定ファイルに秘密情報が平文で書かれている
    impact: *secret-impact
    fix: *secret-fix
    severity: critical
    confidence: high

  - id: password-in-url
    excludeFiles: *not-shipped
    keywords: ["://"]
    pattern: |-
      (?xi) :// [\w.-]{0,40} :
      (?! (?:my|your)?[_-]?(?:pass(?:word|wd)?|secret|token)@ | x{4} | change )
      (?P<secret> [^\s"'`@/:${}<>%*\[]{8,100} )
      @ (?! localhost | 127\. | (?:\w{1,30}\.)?example\. ) [\w-]{1,63} \.
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    secret: true
    finding:
      en: A connection URL contains its password
      ja: 接続 URL にパスワードが含まれている
    impact: *secret-impact
    fix: *secret-fix
    severity: critical
    confidence: medium

  # Only a hole where a value belongs counts: a table name that is filled in is nearly always a constant.
  - id: sql-injection
    files: *code
    excludeFiles: *not-shipped
    keywords: [select, insert, update, delete, where, "from ", "and ", "or ", order by, values]
    pattern: |-
      (?xi)
      # A string that starts as SQL does, and how it is filled in.
      (?P<q>["'`])
      (?<= \b(?P<f>r?fr?)(?:""|'')? . | (?P<printf>printf\() . | (?<![\w>)\]]) (?P<template>`) | ["'] ) [ ]{0,8}
      (?= select[ ](?:(?!(?P=q)).){1,200}?[ ]from[ ] | insert[ ](?:or[ ]\w{4,8}[ ])?into[ ] | update[ ]\S{1,60}[ ]set[ ]
        | delete[ ]from[ ] | (?<=[ ])where[ ] | (?-i:(?:WHERE|FROM|AND|OR|ORDER[ ]BY|VALUES)[ ]) )
      (?= (?: (?:\\.|(?!(?P=q)).){0,400}+ (?P=q){1,3} [ ]? (?: (?P<percent>%[ ]?[\w({"']) | (?P<braces>\.format\() ) )? )

      # Any place in it where a value belongs.
      (?> \\. | (?!(?P=q)). | (?&splice) ){0,300}?
      (?: [=<>](?<!</?\w{1,8}>) | from[ ](?=\$?\{req) | \b(?:i?like|limit|offset|order[ ]by)[ ]
        | \bin[ ]?\( (?: (?> \\. | (?!(?P=q)|select)[^()] | (?&splice) ){1,120}? , )?
        | \bvalues[ ]?\( (?> \\. | (?!(?P=q))[^()] | (?&splice) ){0,120}? (?<![$:@?]|[:@]p) )
      [ ]? (?:lower\()? (?P<quoted>\\?["'])? (?:%%|%(?!%))?

      # What fills it is no constant, number or bind placeholder. In turn: an interpolation or a sum, a format's place
      # inside quotes (where a placeholder would not work), one that is filled by position, and one filled by name.
      (?: (?: (?(template)\$\{|(?!)) | (?(f)\{|(?!)) | (?P=q)[ ]?\+[ ]? )
          (?! (?-i:[A-Z_]{2,40})\b | int\( | number\( | parseint\( | strconv\. )
          (?(quoted) | (?!(?&placeholder)) ) (?: [\w(] | ["'][^"']{1,4}["']\.join\( )
        | (?(quoted)|(?!)) (?: %(?:\(\w{1,40}\))?[svq] | \{\w{0,40}\} ) %{0,2} '
        | (?: (?(printf)|(?!)) %[svq] | (?(percent)|(?!)) %s | (?(braces)|(?!)) \{\d?\} )
          (?! (?&up_to_placeholder) ,?[ ]?\) | (?&plain) (?P=q){1,3} [ ]?%[ ]? (?!\() (?&placeholder) )
        | (?: (?(percent)|(?!)) %\( | (?(braces)|(?!)) \{ ) (?P<name>[a-z_]\w{0,40}) [)}]
          (?<! \b(?&placeholder_name) . ) (?! .{0,400}? \b(?P=name) (?:=|["']:[ ]) (?&placeholder) ) )

      (?(DEFINE)
        # A step over `" + expression + "`, to the next part of the query.
        (?P<splice> (?P=q) (?: [ ]?\+ (?:(?!\+)(?&term)){1,80}+ ){1,4}? \+[ ]? (?P=q) )
        (?P<term> "[^"]{0,200}+" | '[^']{0,200}+' | [(\[{] (?:(?&term)|,){0,200}+ [)\]}] | [^,"'(){}\[\]] )

        # The rest of a format string, and its arguments up to the one for this place, which is a placeholder.
        # Each further place in the string stands for one more argument after that one.
        (?P<up_to_placeholder>
          (?&plain)
          (?: (?:%\w|\{\d?\}) (?&up_to_placeholder) , (?&term){1,200}+
            | (?P=q){1,3} (?:,|[ ]?%[ ]?\(|\.format\() (?:(?&term){1,200}+,){0,12}? [ ]?
              (?=(?&placeholder)) (?&term){1,200}+ ) )
        (?P<plain> (?: \\. | %% | (?! (?P=q) | (?(braces)\{\d?\}|%\w) ). ){0,400}+ )

        # An expression that gives ?, $1 or a list of them.
        (?P<placeholder>
          (?: [(\[] | ["'][^"']{1,4}["']\.join\( | strings\.(?:Join|Repeat|Trim\w{0,6})\( | fmt\.Sprintf\(
            | slices\.Repeat\(\[\]string\{ | (?:new[ ])?Array\([^()]{1,40}\)\.fill\(
            | (?: [\w.]{1,60}\.map\( | Array\.from\([^()]{1,60},[ ]? ) (?:\([^()]{0,20}\)|\w{1,20}) [ ]?=>[ ]? ){0,5}+
          (?: f?["'`] [ ,(]{0,3} (?: \?[?, ()]{0,60} | (?:\$|[:@]p?) (?:%d|\$?\{(?&counter)\}) [ ,)]{0,3} ) ["'`]
            | ["'] \$ ["'] [ ]?\+[ ]? (?:\w{1,10}\.Itoa|str)? \(? (?&counter) [,)]
            | ["'] [ ,(]{0,3} %s [%s, ()]{0,60} ["'] \]? [ ]? (?:\*|for[ ])
            | (?! req(?:uest)?\. | flag\. ) (?:\w{1,40}\.){0,3}
              (?: (?&placeholder_name) (?! \w | \.(?!join\(|slice\(|map\() )
                | (?:bind|(?:add|next|bind)_?(?:arg|param|var)) \(
                | (?:slot|mark|marker|param|arg|dollar|pos) \( (?&counter) \)
                # A call with only a position, unless its name says that it fetches a value.
                | (?!get|read|fetch|group|input|argv|pop|at\(|slice|sub|field|col|cell|item|value)
                  \w{1,40} \( [1-9]\d? \) (?![.\[]) ) ) )
        (?P<placeholder_name>
          \w{0,30}? place_?holders? (?:_?(?:list|str|string|sql|for|at|n))?
          | (?: q | question_? | \w{1,30}?(?:_|(?-i:(?=[A-Z]))) )? marks | slots | binds | bind_?vars? | phs? )
        (?P<counter>
          (?:\+\+)? (?: \d{1,3} | [ijkn] | idx | index | pos | count | len\([\w.]{1,40}\) | [\w.]{1,40}\.length )
          (?: \+\+ | [ ]?[+-][ ]?\w{1,20} )? )
      )
    unless: '(?i)escape\w{0,12}\(|\b(?:log|logger|console)\.\w{1,12}\('
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    finding:
      en: A value is spliced into an SQL string
      ja: SQL 文字列に値を直接埋め込んでいる
    impact: &sql-impact
      en: Whoever controls the value can rewrite the query
      ja: 値を操作できる人がクエリを書き換えられる
    fix: *sql-fix
    severity: high
    confidence: medium

  # A line inside a string of several lines. Its opening quote is out of sight, so any safe builder silences it.
  - id: sql-injection-multiline
    files: *code
    excludeFiles: *not-shipped
    keywords: [select, update, delete, where, "and ", "or ", "set ", values]
    pattern: |-
      (?x) ^\s{0,60} (?:SELECT|UPDATE|DELETE|WHERE|AND|OR|SET|VALUES)\b .{0,200}?
      (?: [=<>] | LIKE | (?<=VALUES)[ ]?\([^()]{0,120}? ) [ ]?
      (?: '%?\$?\{ [a-z] | '%s' | (?<![$:@]) %?\$?\{ (?!(?&placeholder)) [a-z] )
      # Without quotes it may be a bind placeholder: by its name, its text, or a call such as slot(1).
      (?(DEFINE) (?P<placeholder>
        (?! req(?:uest)?\. )
        (?: [^{}]{0,80}? (?: (?i:place_?holder) | (?:\bq?m|_m|M)arks\b | \b(?:slots|binds|phs?)\b | ["'`]\(?[?$] )
          | (?:\w{1,40}\.){0,3} (?: (?:slot|bind)\( | (?!get|read|fetch|group|input|argv|pop|at\() \w{1,40}\([1-9]\d?\)\} )
          | len\( | i\b ) ) )
    unlessFileHas: '(?i)(?:\bsql|Raw)(?:<.{1,80}>|\.\w{1,20})?`|\bsql\.SQL\('
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    finding:
      en: A value is spliced into a multi-line SQL string
      ja: 複数行の SQL 文字列に値を直接埋め込んでいる
    impact: *sql-impact
    fix: *sql-fix
    severity: high
    confidence: medium

  - id: shell-python
    files: *python
    excludeFiles: *not-shipped
    keywords: [shell, os.system, os.popen, getoutput, getstatusoutput]
    pattern: |-
      (?x) (?<=[,(][ ]?|^\s{0,60}) shell[ ]?=[ ]?True (?=[ ]{0,8}(?:[,)\#]|$))
      | \b(?:os\.system|os\.popen|subprocess\.get(?:status)?output|create_subprocess_shell) \( [^)]
    # The whole command is one literal.
    unless: |-
      (?x) \b(?:run|call|check_call|\w{0,9}_?output|[Pp]open|system|create_subprocess_shell)
      \( r?(?:"[^"]{0,300}"|'[^']{0,300}') [,)] | ^\s*>>>
    unlessNear: '\b(?:shlex\.(?:quote|join)|quote)\(|^\s*"[^"{%]{1,200} [^"{%]{1,200}",$'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *shell-finding
    fix: *shell-fix
    severity: high
    confidence: medium

  # A method called exec is a regular expression's or a database's, unless its owner is child_process.
  - id: shell-js
    files: *js
    excludeFiles: *not-shipped
    keywords: [exec, spawn]
    pattern: |-
      (?x) (?: (?<![\w.$]) | (?<=\b(?:child_?[pP]rocess(?:["']\))?|cp|shell|shelljs)\.) )
      (?: exec(?:Sync|Async|Promise)?\( | spawn(?:Sync)?\( (?=.{0,300}?shell:[ ]?true) )
      (?: `[^`]{0,300}?\$\{ (?![A-Z_]{2,40}\}|__dirname) | (?:"[^"]{0,300}"|'[^']{0,300}')[ ]?\+ | req(?:uest)?\. )
    unless: '(?i)(?:quote|escape)\w{0,12}\('
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *shell-finding
    fix: *shell-fix
    severity: high
    confidence: medium

  - id: shell-js-variable
    files: *js
    excludeFiles: *not-shipped
    keywords: [(cmd, (command]
    pattern: '(?:(?<![\w.$]|function )|(?<=\b(?:child_?[pP]rocess|cp)\.))exec(?:Sync|Async)?\((?:cmd|command)[,)]'
    ifFileHas: '\b(?:cmd|command) \+?= (?:`[^`]{0,300}?\$\{|(?:"[^"]{0,300}"|''[^'']{0,300}'') ?\+ ?\w)'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *shell-finding
    fix: *shell-fix
    severity: high
    confidence: medium

  # The match starts at the comma, which is code, and not at the shell's name, which is a string.
  - id: shell-dash-c
    files: *code
    excludeFiles: *not-shipped
    keywords: ['-c"', "-c'"]
    pattern: |-
      (?x) , (?<= ["'/] (?:ba|z)?sh ["'], ) [ ]?\[? ["']-c["'], [ ]?+
      (?! (?:"[^"]{0,300}" | '[^']{0,300}' | `[^`$]{0,300}` | [A-Z_]{2,40}) [ ]?[,)\]] ) \S
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *shell-finding
    fix: *shell-fix
    severity: high
    confidence: medium

  - id: eval-js
    files: *js
    excludeFiles: *not-shipped
    keywords: [eval(, new function(, vm.runin]
    pattern: |-
      (?x) (?<= (?:^|[=(,\[{;:?&|>+]|\breturn|\bawait|\)) \s{0,60} )
      (?: (?:window\.|globalThis\.)?eval | new[ ]Function | vm\.runIn(?:This|New)Context ) \(
      (?! (?:(?:"[^"]{0,200}"|'[^']{0,200}'),?[ ]?){0,5} \) | [\w, ]{1,80}(?:\)[ ]?\{|:) )
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *eval-finding
    fix: *eval-fix
    severity: high
    confidence: medium

  # A compiled code object run in a namespace of its own is a loader at work.
  - id: eval-python
    files: *python
    excludeFiles: *not-shipped
    keywords: [eval(, exec(]
    pattern: |-
      (?x) (?<= (?:^|[=(,\[{:+]|\b(?:return|yield|if|else|not|in|and|or)) \s{0,60} )
      (?:eval|exec) \( (?! \) | (?:"[^"]{0,200}"|'[^']{0,200}') [,)] | (?:byte)?code,[ ]\w | compile\( )
    unless: '^\s*>>>'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding: *eval-finding
    fix: *eval-fix
    severity: high
    confidence: medium

  - id: html-sink
    files: *code
    excludeFiles: *not-shipped
    keywords: [html, document.write, mark_safe, markup(, render_template_string, res.send]
    pattern: |-
      (?x)
      (?: \.(?:inner|outer)HTML[ ]?\+?=(?!=) | \.insertAdjacentHTML\([^,]{1,20}, | \bdocument\.write(?:ln)?\(
        | \b__html[ ]?: | (?<!def[ ])\bmark_safe\( | \btemplate\.HTML\( )
      [ ]?+ (?! (?:(?:"[^"]{0,300}" | '[^']{0,300}' | `[^`$]{0,300}`)(?![ ]?[+%.]) | [A-Z_]{2,40}\b | string\b | `$ | \)) ) \S
      | \b(?:Markup|render_template_string)\( (?: f["'] | (?:"[^"]{0,200}"|'[^']{0,200}')[ ]?\+ )
      | \bres\.send\( [`"'][ ]?< [^(]{0,200}? (?:\$\{|\+[ ]?) req\.
      | \s(?P<inString>v-html=")
    unlessNear: '(?i)sanitiz|sanitis|purify|escape\w{0,12}\(|bleach\.|nh3\.'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding:
      en: Text that is not escaped is inserted as HTML
      ja: エスケープしていない文字列を HTML として挿入している
    impact:
      en: A script in the text runs in the reader's browser (XSS)
      ja: 文字列中のスクリプトが閲覧者のブラウザで実行される (XSS)
    fix:
      en: Insert it as text, or sanitise it first
      ja: テキストとして挿入するか、先にサニタイズする
    severity: high
    confidence: medium

  # A key may be in quotes, so \K starts the match at its value. Commands and variables count in strings too.
  - id: tls-off
    excludeFiles: *not-shipped
    keywords: [verif, unauthorized, strictssl, cert_none, "curl "]
    pattern: |-
      (?x) \b(?:rejectUnauthorized|strictSSL) ["']?(?::|[ ]?=)[ ]? \K false
      | (?P<inString>NODE_TLS_REJECT_UNAUTHORIZED) ["'\]]{0,2} [ ]?[:=][ ]? ["']?0
      | \bInsecureSkipVerify [ ]?[:=][ ]{0,24} true
      | (?<=[,(.][ ]?|^\s{0,60}) (?:verify|verify_ssl|ssl_verify|verify_certs) [ ]?=[ ]? False (?=[,)]|\s{0,8}(?:\#|$))
      | \b(?:verify_mode|cert_reqs) [ ]?=[ ]? (?:ssl\.|["'])? CERT_NONE
      | \bssl\._create_unverified_context
      | \b(?P<inString>curl)[ ] (?:[^\s|;&]{1,100}[ ]){0,6}? (?:-[sSfL]{0,4}k[sSfL]{0,4}|--insecure) (?!\S)
    unless: '^\s*+(?:async )?def |``|localhost|127\.0\.0\.1'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding:
      en: TLS certificate checking is switched off
      ja: TLS 証明書の検証を無効にしている
    impact:
      en: Anyone on the network path can read and change the traffic
      ja: 通信経路上の第三者が内容を盗聴・改ざんできる
    fix:
      en: Keep the check, and trust the private certificate authority if there is one
      ja: 検証は有効のままにし、必要なら社内の認証局を信頼先に加える
    severity: high
    confidence: high

  - id: weak-hash
    files: *code
    excludeFiles: *not-shipped
    keywords: [md5, sha1, sha-1]
    pattern: |-
      (?x) \bhashlib\.(?:md5|sha1)\( (?<!>>>.{0,60}) | \b(?:md5|sha1)\.(?:New|Sum)\( | \bCryptoJS\.(?:MD5|SHA1)\(
      | \b(?:createHash|hashlib\.new|subtle\.digest)\(["'] (?i:md5|sha-?1) ["']
      | (?<![\w.]|def[ ]|function[ ]) (?:md5|sha1)\( \w{0,20}[pP]assw
    # Words that show a use where collisions do no harm, or a protocol that fixes the hash.
    unlessNear: '(?i)usedforsecurity ?= ?False|etag|cache|checksum|fingerprint|gravatar|websocket|content.?md5'
    unlessComment: *marked
    unlessCommentAbove: *marked-above
    skipComments: true
    skipStrings: true
    finding:
      en: MD5 or SHA-1 is used, and both are broken for security purposes
      ja: 安全性が破られている MD5 または SHA-1 を使っている
    fix:
      en: Use SHA-256, or Argon2, scrypt or bcrypt for passwords
      ja: SHA-256 を使う。パスワードには Argon2、scrypt、bcrypt を使う
    severity: medium
    confidence: medium
