x-fake-clock: &fake-clock |-
  (?x) [fF]akeTimers | setSystemTime | MockDate | timers\.enable | \bclock\.install | cy\.clock
  | freeze_time | freezegun | time_machine | synctest | (?:patch|setattr)\([^(]{0,80}?(?:sleep|time)

rules:
  # The quote tells Jasmine's fit from a function that fits a model.
  - id: focused-test
    keywords: [.only, fit(, fdescribe(]
    pattern: '^\s{0,80}(?:(?:it|test|describe|context|suite)(?:\.\w{1,12}){0,2}\.only[(.]|f(?:it|describe)\(["''`])'
    skipStrings: true
    finding: A focused test keeps the other tests from running
    fix: Remove the focus, and pick single tests on the command line
    severity: high
    confidence: high

  # Only skips without a condition: one whose first argument is the title, a plain mark, or Go's at a test's top level.
  - id: skipped-test
    keywords: [skip, xit(, xtest(, xdescribe(]
    pattern: |-
      (?x) ^\s{0,80}
      (?: (?:(?:it|test|describe|context|suite)(?:\.\w{1,12})?\.skip|x(?:it|test|describe)) (?:\(["'`]|\.each)
        | (?:@|pytestmark[ ]=[ ]) (?:pytest\.mark|unittest)\.skip\b )
      | ^\tt\.Skip(?:f|Now)?\(
    skipStrings: true
    finding: A test is skipped unconditionally
    fix: Repair or delete the test, or skip it only where it cannot run
    severity: low
    confidence: high

  - id: fixed-sleep
    keywords: [sleep(, timeout(, cy.wait(, delay(]
    pattern: |-
      (?x) (?: ^\s{0,80} (?:await[ ])? (?:(?:time\.|asyncio\.)?sleep|delay|time\.Sleep|\w{1,20}\.waitForTimeout|cy\.wait)\(
             | \bnew[ ]Promise\b.{0,40}?\bsetTimeout\(\w{1,20},[ ]? )
      (?: 0?\.0{0,3}[1-9] | [1-9] | time\. )
    # A sleep in a loop is polling.
    unlessNear: '^\s*(?:while\b|for (?:\{|_ in |attempt|.{0,60}(?:deadline|Before\()))'
    unlessFileHas: *fake-clock
    skipComments: true
    skipStrings: true
    maxFindings: 3
    finding: A test waits for a fixed time
    impact: It fails on a slow machine and wastes time on a fast one
    fix: Wait for the event itself, or advance a fake clock
    severity: medium
    confidence: medium

  - id: real-clock
    keywords: [now(, new date(), today(, time.time(]
    pattern: |-
      (?x) ^\s{0,80} (?:expect\(|assert|self\.assert|require\.\w{1,30}\(t) .{0,200}?
      \b(?: Date\.now | new[ ]Date | date(?:time)?\.(?:now|utcnow|today) | time\.(?:time|Now) )
      \( (?:\)|(?<!Date\()[\w.=]{1,30}\))
    # An ordering or a tolerance holds however much time passes.
    unless: 'Less|Greater|CloseTo|Almost|Within|approx|Before|After| [<>]=? '
    unlessFileHas: *fake-clock
    skipStrings: true
    finding: An assertion depends on the real clock
    impact: It fails when the time or the date moves on during the test
    fix: Freeze the clock, or pass the time in
    severity: medium
    confidence: medium
