      - name: Test the rules, whichever reviewer the settings name
        if: ${{ !cancelled() }}
        run: |
          # The step above answers for edited prompts, so here only the cases that the flag accepts need the label.
          report="$(mktemp -d)/rules.json"
          riverceval fixtures --reviewer heuristic --skip-rubrics --against "origin/${GITHUB_BASE_REF:-main}" \
            --allow-uncompared --out "$report"
          accepted="$(python3 -c 'import json, sys; print(len(json.load(sys.stdin)["comparison"]["accepted"]))' < "$report")"
          if [ "$accepted" != 0 ] && [ "$ALLOW_UNCOMPARED" != true ]; then
            echo "::error::The rules break a case that was deleted or changed. Mend them, or add the label allow-uncompared."
            exit 1
          fi
