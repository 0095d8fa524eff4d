      - name: Check that the skills and their cases load, with no call to a model
        run: riverceval fixtures --dry-run --reviewer openai:any --judge openai:any
