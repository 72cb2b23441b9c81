"""`python -m justright` is the `justright` command."""

from justright.cli.main import main

main()
