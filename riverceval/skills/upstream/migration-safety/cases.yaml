- name: a required column with no default
  files:
    migrations/0042_order_region.sql: |
      -- PostgreSQL 16
      ALTER TABLE orders ADD COLUMN region text NOT NULL;
  expected:
    - at: ADD COLUMN region
      summary: Existing rows have no region, so the migration fails

- name: an index that blocks writes
  files:
    migrations/0043_order_customer_index.sql: |
      -- PostgreSQL 16
      CREATE INDEX IF NOT EXISTS orders_customer ON orders (customer_id);
  expected:
    - at: CREATE INDEX
      summary: Without CONCURRENTLY, writes to orders wait until the index is built

- name: a column renamed under the running release
  files:
    migrations/0044_rename_mail.sql: |
      -- PostgreSQL 16
      ALTER TABLE customers RENAME COLUMN mail TO email;
  expected:
    - at: RENAME COLUMN
      summary: The release that is still running reads the old name, and its queries fail

- name: a nullable column
  files:
    migrations/0042_order_region.sql: |
      -- PostgreSQL 16
      SET LOCAL lock_timeout = '2s';
      ALTER TABLE orders ADD COLUMN IF NOT EXISTS region text;
  expectNoFindings: true

- name: an index on a new table
  files:
    migrations/0045_coupons.sql: |
      -- PostgreSQL 16
      CREATE TABLE IF NOT EXISTS coupons (id bigint PRIMARY KEY, code text NOT NULL);
      CREATE UNIQUE INDEX IF NOT EXISTS coupons_code ON coupons (code);
  expectNoFindings: true
