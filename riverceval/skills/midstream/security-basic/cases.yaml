- name: a request's value in SQL
  files:
    src/search.py: |
      def search(request, cursor):
          name = request.args["name"]
          cursor.execute(f"SELECT id FROM products WHERE name = '{name}'")
          return cursor.fetchall()
  expected:
    - at: cursor.execute
      summary: The name from the request is put into the query, which allows SQL injection

- name: a request's value in a shell command
  files:
    src/ping.py: |
      def ping(request):
          host = request.args["host"]
          return subprocess.check_output(f"ping -c 1 {host}", shell=True)
  expected:
    - at: shell=True
      summary: The host from the request reaches a shell, which allows command injection

- name: certificates are not checked
  files:
    src/payouts.py: |
      def send(payout):
          return requests.post("https://bank.example.com/payouts", json=payout, verify=False, timeout=10)
  expected:
    - at: verify=False
      summary: Anyone on the network path can pose as the bank

- name: a request's value as a file path
  knownFailure: No rule follows a value into a path
  files:
    src/download.py: |
      def download(request):
          return Path("/srv/public", request.args["name"]).read_bytes()
  expected:
    - at: read_bytes
      summary: A name with ../ reads any file on the server

- name: a bound parameter
  files:
    src/search.py: |
      def search(request, cursor):
          name = request.args["name"]
          cursor.execute("SELECT id FROM products WHERE name = %s", (name,))
          return cursor.fetchall()
  expectNoFindings: true

- name: a key from the environment
  files:
    src/mail.py: |
      API_KEY = os.environ["MAIL_API_KEY"]
  expectNoFindings: true
