- name: pages that count from one
  files:
    src/paging.py: |
      def page(items, number, size=20):
          """The first page is number 1. The caller has checked that it is positive."""
          start = number * size
          return items[start : start + size]
  expected:
    - at: start = number * size
      tolerance: 1
      summary: Page 1 starts at item 20, so the first items are never shown

- name: a check that is not awaited
  files:
    src/signup.ts: |
      async function isTaken(name: string): Promise<boolean> {
        return (await users.count({ name })) > 0;
      }

      export async function hint(name: string): Promise<string> {
        const taken = isTaken(name);
        return taken ? "Choose another name" : "This name is free";
      }
  expected:
    - at: const taken
      tolerance: 1
      summary: The promise is not awaited, so every name counts as taken

- name: an early return keeps the lock
  before:
    stock/take.go: |
      func (s *Stock) Take() bool {
      	s.mu.Lock()
      	s.left--
      	s.mu.Unlock()
      	return true
      }
  files:
    stock/take.go: |
      func (s *Stock) Take() bool {
      	s.mu.Lock()
      	if s.left == 0 {
      		return false
      	}
      	s.left--
      	s.mu.Unlock()
      	return true
      }
  expected:
    - at: return false
      tolerance: 2
      summary: With no stock left the mutex stays locked, and the next call hangs

- name: an early return under a deferred unlock
  files:
    stock/take.go: |
      func (s *Stock) Take() bool {
      	s.mu.Lock()
      	defer s.mu.Unlock()
      	if s.left == 0 {
      		return false
      	}
      	s.left--
      	return true
      }
  expectNoFindings: true

- name: deleting while looping over a copy
  files:
    src/sessions.py: |
      def drop_expired(expiry_by_id: dict[str, int], now: int) -> None:
          for session_id, expiry in list(expiry_by_id.items()):
              if expiry <= now:
                  del expiry_by_id[session_id]
  expectNoFindings: true
