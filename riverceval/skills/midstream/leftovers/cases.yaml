- name: a breakpoint
  files:
    src/refunds.py: |
      def refund(payment):
          breakpoint()
          return gateway.refund(payment.id)
  expected:
    - at: breakpoint()
      summary: The process will stop and wait for a debugger

- name: a merge conflict is one finding
  before:
    config/worker.toml: |
      threads = 2
  files:
    config/worker.toml: |
      <<<<<<< HEAD
      threads = 4
      =======
      threads = 8
      >>>>>>> more-threads
  expected:
    - at: <<<<<<< HEAD
      tolerance: 4
      summary: An unresolved conflict keeps the file from parsing

- name: a check forced to true
  knownFailure: No rule looks for a forced condition
  before:
    src/access.js: |
      export function canEdit(user, page) {
        return page.editors.includes(user.id);
      }
  files:
    src/access.js: |
      export function canEdit(user, page) {
        return true || page.editors.includes(user.id);
      }
  expected:
    - at: true ||
      summary: The check is bypassed, so everyone can edit

- name: an underlined heading
  files:
    docs/install.rst: |
      Install
      =======

      Run ``make install``.
  expectNoFindings: true

- name: debug logging that mentions a debugger
  files:
    src/inspect.js: |
      export function onAttach(session) {
        logger.debug("debugger; attached", { id: session.id });
      }
  expectNoFindings: true
