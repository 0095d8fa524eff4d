from riverceval.cli.main import main

raise SystemExit(main())
