# `riverceval fixtures` reviews each change with the skill beside this file. `riverceval add` appends a real one.

# A placeholder, which shows only that the skill can stay quiet. Replace it with code that looks wrong and is not.
- name: a harmless change gets no finding
  files:
    $path: |
      $line
  expectNoFindings: true

# Then give the skill something to find:
# - name: what it is for
#   files:
#     $path: |
#       a good line
#       a bad line
#   expected:
#     - at: a bad line
#       summary: What is wrong with it
