"""`python -m wopt` is the `wopt` command."""

from wopt.cli.main import main

main()
