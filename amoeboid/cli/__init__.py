"""The command line: arguments in, files and an exit status out."""

import gc
import io
import sys
from collections.abc import Sequence

from amoeboid.analysis import FitError, InputError
from amoeboid.cli import analyses, reproduce, server
from amoeboid.cli.flags import Parser
from amoeboid.version import VERSION


def start() -> None:
    """The program's entry. Collecting garbage among libraries that stay loaded is a tenth of a short run."""
    gc.freeze()
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # other encodings lack µ or the minus sign
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="amoeboid", description="Analyse moving cells. With no command, open the dashboard.")
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    server.add_commands(commands)
    analyses.add_commands(commands)
    reproduce.add_commands(commands)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
        arguments.insert(0, "serve")
    try:
        chosen = parser.parse_args(arguments)
        chosen.command(chosen)
    except (InputError, FitError) as error:
        print(f"amoeboid: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # as after `| head`
        sys.stdout = None
    except OSError as error:
        print(f"amoeboid: {error.filename or 'cannot go on'}: {error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
