- name: a fallback that no test provokes
  before:
    src/rates.py: |
      def rate(currency):
          return feed.latest(currency)
  files:
    src/rates.py: |
      def rate(currency):
          try:
              return feed.latest(currency)
          except TimeoutError:
              return cache.last_known(currency)
  expected:
    - at: except TimeoutError
      tolerance: 1
      summary: No test makes the feed time out, so the fallback to the cache never runs

- name: a new limit with no test
  before:
    src/upload.ts: |
      export function accept(file: Upload) {
        return store.put(file);
      }
  files:
    src/upload.ts: |
      export function accept(file: Upload) {
        if (file.size > MAX_BYTES) return reject("too large");
        return store.put(file);
      }
  expected:
    - at: file.size > MAX_BYTES
      summary: No test uploads a file at the size limit or just past it

- name: a permission tested only with the owner
  knownFailure: The rules are silent once any test changes, whichever paths it takes
  files:
    src/notes.py: |
      def delete(note, user):
          if note.owner != user:
              raise Forbidden(note.id)
          note.deleted = True
    tests/test_notes.py: |
      def test_the_owner_deletes_a_note(note):
          delete(note, note.owner)
          assert note.deleted
  expected:
    - at: note.owner != user
      tolerance: 1
      summary: No test tries to delete the note of another user

- name: both sides of a limit are tested
  files:
    src/shipping.py: |
      def fee(cents):
          if cents >= 5000:
              return 0
          return 499
    tests/test_shipping.py: |
      def test_shipping_is_free_from_the_limit():
          assert fee(4999) == 499
          assert fee(5000) == 0
  expectNoFindings: true

- name: an error that is only passed on
  before:
    store/save.go: |
      func Save(order Order) error {
      	return db.Insert(order)
      }
  files:
    store/save.go: |
      func Save(order Order) error {
      	err := db.Insert(order)
      	if err != nil {
      		return err
      	}
      	return nil
      }
  expectNoFindings: true
