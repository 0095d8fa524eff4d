# Each case edits a short record that is otherwise complete, so that there is one gap to find.
- name: a goal with no figure
  before: &record
    docs/adr/0007-thumbnails.md: |
      # Make thumbnails in the existing job queue
      Problem: resizing makes an upload take 4 s at p95 (March traces). Keeping that loses uploads; a vendor costs more.
      Goal: uploads under 1 s at p95, as they were in the March traces before resizing was added.
      Ownership: only the worker writes thumbnails. Cost: the media team runs it, and users briefly see a placeholder.
      Failure: a job times out after 30 s, is tried 3 times, then alerts. A duplicate rewrites the same file.
      Rollout: a flag moves 10% of uploads, then all. Turning it off restores the old path; originals are kept.
  files:
    docs/adr/0007-thumbnails.md: |
      # Make thumbnails in the existing job queue
      Problem: resizing makes an upload take 4 s at p95 (March traces). Keeping that loses uploads; a vendor costs more.
      Goal: uploads are fast, and thumbnails are highly available.
      Ownership: only the worker writes thumbnails. Cost: the media team runs it, and users briefly see a placeholder.
      Failure: a job times out after 30 s, is tried 3 times, then alerts. A duplicate rewrites the same file.
      Rollout: a flag moves 10% of uploads, then all. Turning it off restores the old path; originals are kept.
  expected:
    - at: highly available
      summary: The goals have no figures, so nobody can tell whether they are met

- name: a switch-over with no way back
  before: *record
  files:
    docs/adr/0007-thumbnails.md: |
      # Make thumbnails in the existing job queue
      Problem: resizing makes an upload take 4 s at p95 (March traces). Keeping that loses uploads; a vendor costs more.
      Goal: uploads under 1 s at p95, as they were in the March traces before resizing was added.
      Ownership: only the worker writes thumbnails. Cost: the media team runs it, and users briefly see a placeholder.
      Failure: a job times out after 30 s, is tried 3 times, then alerts. A duplicate rewrites the same file.
      Rollout: one release moves all uploads to the worker, and deletes the old code and its stored thumbnails.
  expected:
    - at: one release moves all uploads
      summary: The switch has no period of coexistence and cannot be undone

- name: two owners of the same data
  before: *record
  files:
    docs/adr/0007-thumbnails.md: |
      # Make thumbnails in the existing job queue
      Problem: resizing makes an upload take 4 s at p95 (March traces). Keeping that loses uploads; a vendor costs more.
      Goal: uploads under 1 s at p95, as they were in the March traces before resizing was added.
      Ownership: only the worker writes thumbnails. Cost: the media team runs it, and users briefly see a placeholder.
      The web app is the source of truth for thumbnails, and overwrites them whenever a user crops a picture.
      Failure: a job times out after 30 s, is tried 3 times, then alerts. A duplicate rewrites the same file.
      Rollout: a flag moves 10% of uploads, then all. Turning it off restores the old path; originals are kept.
  expected:
    - at: source of truth
      tolerance: 1
      summary: The web app and the worker both own the thumbnails, which contradicts the line above

- name: an open question with an owner
  before: *record
  files:
    docs/adr/0007-thumbnails.md: |
      # Make thumbnails in the existing job queue
      Problem: resizing makes an upload take 4 s at p95 (March traces). Keeping that loses uploads; a vendor costs more.
      Goal: uploads under 1 s at p95, as they were in the March traces before resizing was added.
      Ownership: only the worker writes thumbnails. Cost: the media team runs it, and users briefly see a placeholder.
      Failure: a job times out after 30 s, is tried 3 times, then alerts. A duplicate rewrites the same file.
      Rollout: a flag moves 10% of uploads, then all. Turning it off restores the old path; originals are kept.
      Open: what the placeholder looks like. The design lead decides before the flag is turned on.
  expectNoFindings: true

- name: a small decision that is easy to undo
  files:
    docs/adr/0008-sorted-imports.md: |
      # Sort imports with the formatter
      Imports sorted by hand keep causing merge conflicts. We could leave that, or add a second tool, but our
      formatter already sorts them. It costs one noisy commit. To go back, remove the setting.
  expectNoFindings: true
