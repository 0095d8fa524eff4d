- name: a discount with no test
  before:
    src/pricing.py: |
      def total(order):
          return order.cents
  files:
    src/pricing.py: |
      def total(order):
          if order.customer.is_member:
              return order.cents * 9 // 10
          return order.cents
  expected:
    - at: is_member
      tolerance: 1
      summary: The discount for members comes with no test

- name: a new error with no test
  before:
    src/booking.ts: |
      export function book(room: Room, nights: number) {
        return calendar.reserve(room, nights);
      }
  files:
    src/booking.ts: |
      export function book(room: Room, nights: number) {
        if (nights < 1) throw new RangeError("book at least one night");
        return calendar.reserve(room, nights);
      }
  expected:
    - at: nights < 1
      summary: No test checks that a booking of no nights is refused

- name: a changed default with no test
  knownFailure: The rule sees only new branches and thrown errors
  before:
    src/trash.py: |
      def purge(days=90):
          store.delete_older_than(days)
  files:
    src/trash.py: |
      def purge(days=30):
          store.delete_older_than(days)
  expected:
    - at: days=30
      summary: Files are now deleted after 30 days, and no test expects it

- name: a discount with its test
  before:
    src/pricing.py: |
      def total(order):
          return order.cents
  files:
    src/pricing.py: |
      def total(order):
          if order.customer.is_member:
              return order.cents * 9 // 10
          return order.cents
    tests/test_pricing.py: |
      def test_only_members_get_a_tenth_off():
          assert total(Order(cents=1000, customer=MEMBER)) == 900
          assert total(Order(cents=1000, customer=GUEST)) == 1000
  expectNoFindings: true

- name: a rename inside a condition
  knownFailure: The rule takes a rewritten condition for a new one
  before:
    src/stock.py: |
      def label(item):
          n = item.count
          if n == 0:
              return "sold out"
          return "in stock"
  files:
    src/stock.py: |
      def label(item):
          left = item.count
          if left == 0:
              return "sold out"
          return "in stock"
  expectNoFindings: true
