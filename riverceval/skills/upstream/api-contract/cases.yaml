- name: a field number is used again
  before:
    proto/shop/v1/order.proto: |
      message Order {
        string id = 1;
        int64 total_cents = 2;
      }
  files:
    proto/shop/v1/order.proto: |
      message Order {
        string id = 1;
        int64 item_count = 2;
      }
  expected:
    - at: item_count
      summary: Old clients will read the number of items as the total

- name: a new required argument
  before:
    schema.graphql: |
      type Query {
        product(id: ID!): Product
      }
  files:
    schema.graphql: |
      type Query {
        product(id: ID!, region: String!): Product
      }
  expected:
    - at: "region: String!"
      summary: Every existing product query fails, because it gives no region

- name: a request's limit is lowered
  before:
    openapi.yaml: |
      components:
        schemas:
          CreateCommentRequest:
            properties:
              text:
                type: string
                maxLength: 2000
  files:
    openapi.yaml: |
      components:
        schemas:
          CreateCommentRequest:
            properties:
              text:
                type: string
                maxLength: 280
  expected:
    - at: "maxLength: 280"
      summary: A comment of 281 to 2000 characters was accepted and is now refused

- name: a new optional argument
  before:
    schema.graphql: |
      type Query {
        product(id: ID!): Product
      }
  files:
    schema.graphql: |
      type Query {
        product(id: ID!, region: String): Product
      }
  expectNoFindings: true

- name: a new field with a new number
  before:
    proto/shop/v1/order.proto: |
      message Order {
        string id = 1;
        int64 total_cents = 2;
      }
  files:
    proto/shop/v1/order.proto: |
      message Order {
        string id = 1;
        int64 total_cents = 2;
        optional int64 item_count = 3;
      }
  expectNoFindings: true
