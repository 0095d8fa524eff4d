          # Until the settings name a reviewer, no case can run. That fails only a change to the skills.
          if ! riverceval fixtures --dry-run > /dev/null 2>&1; then
            riverceval fixtures --dry-run --reviewer openai:any --judge openai:any
            if [ "$ALLOW_UNCOMPARED" = true ] || git diff --quiet --merge-base "$base" -- FOLDERS; then
              echo "::warning::No prompt was tested. Set reviewer and recordings in the settings, and commit the recordings."
              exit 0
            fi
          fi
