      - name: Test which skills are selected
        if: ${{ !cancelled() }}
        run: riverceval planner
