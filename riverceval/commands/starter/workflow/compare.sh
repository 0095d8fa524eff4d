          flags=(--verbose --against "$base" --comment)
          if [ "$ALLOW_UNCOMPARED" = true ]; then flags+=(--allow-uncompared); fi
          # The dry run passes if the settings name recordings. A reply that is missing or stale then fails the job.
          if riverceval fixtures --replay --dry-run > /dev/null 2>&1; then flags+=(--replay); else flags+=(--skip-rubrics); fi
          riverceval fixtures "${flags[@]}"
