- name: a cast to any
  files:
    src/profile.ts: |
      export function city(user: User): string {
        return (user as any).address.city;
      }
  expected:
    - at: as any
      summary: The cast hides that a user may have no address

- name: strict mode is turned off
  before:
    tsconfig.json: |
      {
        "compilerOptions": {
          "strict": true
        }
      }
  files:
    tsconfig.json: |
      {
        "compilerOptions": {
          "strict": false
        }
      }
  expected:
    - at: '"strict": false'
      summary: The whole project loses its strict checks

- name: an assertion on a look-up that can miss
  knownFailure: No rule looks for non-null assertions
  files:
    src/plans.ts: |
      export function price(plans: Plan[], id: string): number {
        return plans.find((plan) => plan.id === id)!.cents;
      }
  expected:
    - at: plans.find
      summary: An unknown id makes find return undefined, and the call crashes

- name: a const assertion
  files:
    src/sizes.ts: |
      export const SIZES = ["small", "large"] as const;
      export type Size = (typeof SIZES)[number];
  expectNoFindings: true

- name: a partial mock in a test
  files:
    src/greet.test.ts: |
      it("greets by name", () => {
        expect(greet({ name: "Ada" } as any)).toBe("Hello, Ada");
      });
  expectNoFindings: true
