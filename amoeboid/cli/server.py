"""The commands that run and look after a server. They import the web stack only when they are used."""

import getpass
import signal
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from amoeboid.analysis.errors import InputError
from amoeboid.cli.flags import Commands, Parser
from amoeboid.cli.paths import output_file, typed_path

if TYPE_CHECKING:
    from amoeboid.workspace.home import Workspace


def add_commands(commands: Commands) -> None:
    serve = _command(commands, "serve", "run the dashboard", _serve)
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on. Default: this computer only")
    serve.add_argument("--port", type=int, help="Default: 8050, or any free port if that is taken")
    serve.add_argument("--no-browser", action="store_true", help="print the link without opening it")
    _command(commands, "worker", "run a server's jobs, on any host that shares its home directory", _work)
    _command(commands, "backup", "copy accounts and datasets, also of a running server", _back_up).add_argument(
        "--out", type=output_file, required=True, metavar="FILE.zip"
    )
    _command(commands, "restore", "unpack a backup into an empty home directory", _restore).add_argument(
        "file", type=typed_path, metavar="FILE.zip"
    )

    users = commands.add_parser("user", help="manage accounts").add_subparsers(metavar="ACTION", required=True)
    actions: dict[str, tuple[str, Callable[[Namespace], object]]] = {
        "add": ("the password is a line of standard input", _add_user),
        "reset": ("set a new password", _reset_password),
        "remove": ("its sessions and jobs end; its datasets are kept", _remove_user),
    }
    for action, (help_text, command) in actions.items():
        _command(users, action, help_text, command).add_argument("name", metavar="NAME")
    transfer = _command(users, "transfer", "give one account's datasets to another", _transfer)
    transfer.add_argument("giver", metavar="FROM", help="of several accounts that had one name, NAME:1 is the oldest")
    transfer.add_argument("taker", metavar="TO")
    _command(users, "list", "print the names", _list_users)


def _command(commands: Commands, name: str, help_text: str, command: Callable[[Namespace], object]) -> Parser:
    parser = commands.add_parser(name, help=help_text, description=help_text)
    parser.add_argument("--home", metavar="DIR", help="where datasets, results and accounts live (or AMOEBOID_HOME)")
    parser.set_defaults(command=command)
    return parser


def _workspace(arguments: Namespace, may_be_new: bool = False) -> "Workspace":
    """A mistyped --home must not pass for a server without users."""
    from amoeboid.workspace.home import Workspace, home_folder

    home = home_folder(arguments.home)
    if not (home / "format.json").exists():
        if not may_be_new:
            raise InputError(f"{home} is no amoeboid home directory. Check --home and AMOEBOID_HOME.")
        print(f"Starting a new home directory, {home}", file=sys.stderr)
    return Workspace(home)


def _password() -> str:
    from amoeboid.workspace.accounts import confirmed

    if sys.stdin.isatty():
        return confirmed(getpass.getpass("New password: "), getpass.getpass("Repeat it: "))
    return sys.stdin.readline().rstrip("\r\n")


def _add_user(arguments: Namespace) -> None:
    _workspace(arguments, may_be_new=True).accounts.add(arguments.name, _password())


def _reset_password(arguments: Namespace) -> None:
    accounts = _workspace(arguments).accounts
    accounts.set_password(accounts.find(arguments.name).name, _password())


def _remove_user(arguments: Namespace) -> None:
    workspace = _workspace(arguments)
    workspace.queue.cancel_jobs_of(workspace.accounts.remove(arguments.name).id)


def _serve(arguments: Namespace) -> None:
    from amoeboid.components.serving import serve

    serve(arguments.host, arguments.port, arguments.home, open_browser=not arguments.no_browser)


def _work(arguments: Namespace) -> None:
    from amoeboid.workspace.logs import log_to_standard_error

    log_to_standard_error()
    workspace = _workspace(arguments, may_be_new=True)  # it may start before the web server
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: workspace.worker.stop())
    workspace.work()


def _back_up(arguments: Namespace) -> None:
    from amoeboid.workspace.backup import back_up
    from amoeboid.workspace.home import home_folder

    print(f"Datasets saved: {back_up(home_folder(arguments.home), arguments.out)}")


def _restore(arguments: Namespace) -> None:
    from amoeboid.workspace.backup import restore
    from amoeboid.workspace.home import home_folder

    print(f"Datasets restored: {restore(arguments.file, home_folder(arguments.home))}")


def _transfer(arguments: Namespace) -> None:
    print(f"Datasets transferred: {_workspace(arguments).transfer(arguments.giver, arguments.taker)}")


def _list_users(arguments: Namespace) -> None:
    for account in _workspace(arguments).accounts.active().values():
        print(account.name)
