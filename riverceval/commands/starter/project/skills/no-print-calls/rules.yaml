# Rules give the skill a dry run that needs no model. Each pattern is tried on every added line.
rules:
  - id: print-call
    pattern: '\bprint\('
    unless: '# allow-print'
    finding: Library code prints where it should log.
    fix: Call logger.info or logger.debug.
    severity: low
    confidence: high
