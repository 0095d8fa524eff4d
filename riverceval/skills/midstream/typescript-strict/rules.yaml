x-loosely-typed: &loosely-typed
  - "**/{test,tests,__tests__,__mocks__,e2e,generated,dist,vendor,node_modules}/**"
  - "**/*.test.*"
  - "**/*.spec.*"
  - "**/*.d.ts"

rules:
  - id: ts-suppression
    excludeFiles: *loosely-typed
    keywords: ["@ts-"]
    pattern: '(?<!["''`])(?://|/\*)[/* ]{0,4}@ts-(?:ignore\b|nocheck\b|expect-error\s{0,8}(?:$|\*/))'
    skipStrings: true
    finding:
      en: A comment switches type checking off
      ja: コメントで型検査を抑止している
    fix:
      en: Correct the type, or use @ts-expect-error with the reason
      ja: 型を直すか、理由を添えて @ts-expect-error を使う
    severity: medium
    confidence: high

  - id: cast-to-any
    excludeFiles: *loosely-typed
    keywords: [as any]
    pattern: '(?<=\S) as any(?:\[\])?(?= ?(?:[;,)\]}]|$|//|as |[?|&]{2}))'
    unlessNear: 'eslint-disable.{0,80}no-explicit-any|biome-ignore.{0,40}noExplicitAny'
    skipComments: true
    skipStrings: true
    maxFindings: 3
    finding:
      en: A cast to any hides the value from the type checker
      ja: any へのキャストで型検査をすり抜けている
    fix:
      en: Give the value its real type, or take it as unknown and narrow it
      ja: 本来の型を付けるか、unknown として受けて型を絞り込む
    severity: low
    confidence: high

  - id: strict-off
    files: ["**/tsconfig*.json"]
    keywords: ['"strict', noimplicitany]
    pattern: '(?<!//\s{0,4})"(?:strict|strictNullChecks|noImplicitAny)"\s{0,4}:\s{0,4}false'
    finding:
      en: A strict compiler check is turned off for the whole project
      ja: プロジェクト全体で厳格な型検査を無効にしている
    fix:
      en: Keep the option on, and mark the lines that cannot be fixed yet
      ja: 設定は有効のままにし、すぐに直せない行だけに印を付ける
    severity: medium
    confidence: high
