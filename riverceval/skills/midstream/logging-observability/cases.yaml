- name: a failed charge is swallowed
  files:
    src/billing.py: |
      def settle(invoice):
          try:
              gateway.charge(invoice.id, invoice.cents)
          except Exception:
              pass
  expected:
    - at: except Exception
      tolerance: 1
      summary: A failed charge looks like success and leaves no trace

- name: a failed write returns nil
  files:
    store/save.go: |
      func Save(order Order) error {
      	if err := db.Insert(order); err != nil {
      		return nil
      	}
      	return nil
      }
  expected:
    - at: err != nil
      tolerance: 1
      summary: The error of the insert is dropped, so the caller believes the order is saved

- name: a password in a log line
  knownFailure: The rules look only for swallowed errors
  files:
    src/login.py: |
      def login(name, password):
          logger.info("login by %s with %s", name, password)
          return accounts.verify(name, password)
  expected:
    - at: logger.info
      summary: Every password is written to the log

- name: an error that is logged and thrown again
  files:
    src/sync.ts: |
      export async function sync(orderId: string) {
        try {
          await warehouse.push(orderId);
        } catch (error) {
          logger.error("push to the warehouse failed", { orderId, error });
          throw error;
        }
      }
  expectNoFindings: true

- name: a missing optional file
  files:
    src/settings.py: |
      def local_overrides(path):
          try:
              return json.loads(path.read_text())
          except FileNotFoundError:
              return {}
  expectNoFindings: true
