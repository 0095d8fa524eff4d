- name: a suppression with no code
  files:
    src/report.py: |
      def title(report: Report) -> str:
          return report.heading.upper()  # type: ignore
  expected:
    - at: "type: ignore"
      summary: The suppression hides every type error on its line

- name: a whole file goes unchecked
  before:
    src/ledger.py: |
      from decimal import Decimal
  files:
    src/ledger.py: |
      # mypy: ignore-errors
      from decimal import Decimal
  expected:
    - at: ignore-errors
      summary: Type checking is switched off for the whole module

- name: a function that falls off its end
  knownFailure: The rules look only for suppressions
  files:
    src/users.py: |
      def find(users: list[User], name: str) -> User:
          for user in users:
              if user.name == name:
                  return user
  expected:
    - at: def find
      tolerance: 3
      summary: An unknown name gives None, though the annotation promises a User

- name: a suppression that names its code
  files:
    src/charts.py: |
      import plotkit  # type: ignore[import-untyped]
  expectNoFindings: true

- name: a wrong type on purpose in a test
  files:
    tests/test_money.py: |
      def test_text_is_no_amount():
          with pytest.raises(TypeError):
              Money("ten")  # type: ignore
  expectNoFindings: true
