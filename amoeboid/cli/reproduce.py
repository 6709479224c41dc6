"""The command that reproduces the morphodynamics paper."""

from argparse import Namespace

from amoeboid.api import read
from amoeboid.cli.flags import Commands
from amoeboid.cli.paths import output_file
from amoeboid.run_folder import spare_input

FRAME_INTERVAL = "4.17s"  # the paper's


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("reproduce", help="set each table and figure of Low's T-cell paper beside ours")
    parser.add_argument("file", metavar="FILE", help="the paper's ten cells, as a tidy table")
    parser.add_argument("--out", type=output_file, default="reproduction.html", metavar="FILE.html")
    parser.set_defaults(command=_reproduce)


def _reproduce(arguments: Namespace) -> None:
    from amoeboid.reproduction.page import reproduce

    tracks = read(arguments.file, frame_interval=FRAME_INTERVAL)
    spare_input(arguments.out, tracks)
    reproduction = reproduce(tracks)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(reproduction.as_html(), encoding="utf-8")
    print(
        f"{reproduction.as_text()}\n\n{arguments.out} sets each beside ours, and says by how much it differs and why."
    )
