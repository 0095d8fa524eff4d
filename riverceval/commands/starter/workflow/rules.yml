      - name: Test the rules, whichever reviewer the settings name
        if: ${{ !cancelled() }}
        run: riverceval fixtures --reviewer heuristic --skip-rubrics --no-compare
