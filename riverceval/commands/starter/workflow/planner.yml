      - name: Test which skills are selected
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: riverceval planner --comment
