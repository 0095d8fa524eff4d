# Each case adds one sentence to a design that is otherwise sound.
- name: the tenant comes from the client
  before: &design
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
  files:
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
      After that check, the exporter reads the invoices of whichever tenant the browser names in X-Tenant.
  expected:
    - at: X-Tenant
      summary: An admin of one tenant can export the invoices of any other by changing a header

- name: a check that fails open
  before: *design
  files:
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
      When the policy service does not answer within a second, the export goes ahead.
  expected:
    - at: goes ahead
      summary: While the policy service is slow or down, any signed-in user can export invoices

- name: a key that cannot be withdrawn
  before: *design
  files:
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
      For scripts, an admin gets an export key that is valid for ever and cannot be revoked.
  expected:
    - at: valid for ever
      summary: Whoever gets hold of a key, such as a former admin, keeps access for good

- name: a check that fails closed
  before: *design
  files:
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
      When the policy service does not answer within a second, the export is refused.
  expectNoFindings: true

- name: a risk accepted with a reason
  before: *design
  files:
    docs/security/exports.md: |
      # Invoice exports
      A caller signs in through SSO, and the policy service checks that they are an admin of the tenant.
      Exports are rate-limited, recorded in the audit log, and deleted after a day.
      Accepted risk: an admin can pass a downloaded file on. They may read every invoice already, and we log who did.
  expectNoFindings: true
