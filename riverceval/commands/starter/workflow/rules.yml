      - name: Test the rules
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: riverceval fixtures --verbose --reviewer heuristic --skip-rubrics --comment --label rules
