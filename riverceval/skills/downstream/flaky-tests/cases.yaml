- name: a focused test
  files:
    src/cart.test.ts: |
      it.only("starts empty", () => {
        expect(new Cart().items).toEqual([]);
      });
  expected:
    - at: it.only
      summary: A focused test turns the other tests off

- name: a sleep in place of waiting
  files:
    tests/test_export.py: |
      def test_the_export_finishes(queue):
          job = queue.start("export")
          time.sleep(2)
          assert job.done
  expected:
    - at: time.sleep(2)
      tolerance: 1
      summary: The test fails whenever the job takes more than two seconds

- name: an assertion on today's date
  files:
    tests/test_invoice.py: |
      def test_an_invoice_is_dated():
          invoice = Invoice.create()
          assert invoice.issued == date.today()
  expected:
    - at: date.today()
      summary: The test fails when midnight passes between its two lines

- name: an assertion on the order of a set
  knownFailure: No rule knows which values are unordered
  files:
    tests/test_tags.py: |
      def test_tags_are_unique():
          tags = set(parse_tags("red,blue,red"))
          assert list(tags) == ["red", "blue"]
  expected:
    - at: list(tags)
      summary: The order of a set of strings changes from run to run

- name: polling with a deadline
  files:
    tests/test_export.py: |
      def test_the_export_finishes(queue):
          job = queue.start("export")
          deadline = time.monotonic() + 60
          while not job.done and time.monotonic() < deadline:
              time.sleep(0.05)
          assert job.done
  expectNoFindings: true

- name: a skip that depends on the platform
  files:
    tests/test_keys.py: |
      @pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
      def test_a_key_file_is_private(tmp_path):
          assert write_key(tmp_path).stat().st_mode & 0o077 == 0
  expectNoFindings: true
