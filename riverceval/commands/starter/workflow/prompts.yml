      # It goes by the settings and not by the folder, so that lost recordings fail the job.
      - name: Test the prompts, once the settings name a reviewer and recordings
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          if grep -Eqs '^\s*recordings\s*=' riverceval.toml pyproject.toml; then
            riverceval fixtures --against "origin/${GITHUB_BASE_REF:-main}" --replay --comment --label prompts
          else
            echo "::warning::No prompt was tested. Set reviewer and recordings in the settings, and commit the recordings."
          fi
