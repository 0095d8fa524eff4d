# `riverceval fixtures` reviews each change with the skill beside this file. `riverceval add` appends a real one.
- name: a print call is flagged
  files:
    src/orders.py: |
      def total(order):
          print("adding up", order.id)
          return sum(item.price for item in order.items)
  mustInclude: [logger.info, "Severity: low"]
  expected:
    - at: print(  # the one added line that has this text
      summary: Library code prints where it should log

- name: "guard: an allowed print call"
  before:
    src/cli.py: |
      def main(order):
          logger.info("adding up %s", order.id)
  files:
    src/cli.py: |
      def main(order):
          logger.info("adding up %s", order.id)
          print(total(order))  # allow-print
  expectNoFindings: true
