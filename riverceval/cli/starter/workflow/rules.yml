      - name: Test the rules
        run: riverceval fixtures --verbose --reviewer heuristic --skip-rubrics
