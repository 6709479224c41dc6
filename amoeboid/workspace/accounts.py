"""Who may log in. Once the accounts file exists, the start-up token is dead, even if every account is removed."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock
from werkzeug.security import check_password_hash, generate_password_hash

from amoeboid.analysis.errors import InputError
from amoeboid.workspace.files import fingerprint, read_json, write_json

# Whoever holds the token owns datasets under this id. The first account takes it over, and the datasets with it.
FIRST_USER = "first"
GUEST_PREFIX = "guest-"
SHORTEST_PASSWORD = 8
THROTTLE_SECONDS = 300
FAILURES_PER_NAME, FAILURES_PER_ADDRESS = 5, 50


def is_guest(user: str) -> bool:
    return user.startswith(GUEST_PREFIX)


@dataclass(kw_only=True)
class Account:
    id: str
    name: str
    password_hash: str = ""
    subject: str = ""  # at an OIDC provider
    removed: bool = False  # kept, so that its datasets can be handed on
    stamp: str = field(default_factory=lambda: secrets.token_hex(8))  # a new one ends every session

    def is_called(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()


class TooManyAttempts(InputError):
    pass


class Accounts:
    def __init__(self, home: Path) -> None:
        self.path = home / "accounts.json"
        self._attempts = home / "attempts"
        self._lock = home / "accounts.lock"

    @property
    def ever_existed(self) -> bool:
        return self.path.exists()

    def all(self) -> list[Account]:
        return [Account(**stored) for stored in read_json(self.path) or ()]

    def active(self) -> dict[str, Account]:
        return {account.id: account for account in self.all() if not account.removed}

    def add(self, name: str, password: str) -> Account:
        if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
            raise InputError("A name has up to 64 letters, digits and . @ _ - and starts with a letter or digit.")
        password_hash = _hashed(password)
        with self._editing() as accounts:
            if _named(accounts, name):
                raise InputError(f"There is already an account {name}.")
            accounts.append(Account(id=_next_id(accounts), name=name, password_hash=password_hash))
            return accounts[-1]

    def set_password(self, name: str, password: str) -> Account:
        password_hash = _hashed(password)
        with self._editing() as accounts:
            account = _required(accounts, name)
            if account.subject:
                raise InputError(f"{name} logs in through the institution, and has no password here.")
            account.password_hash, account.stamp = password_hash, secrets.token_hex(8)
        self._forget_attempts(name)
        return account

    def remove(self, name: str) -> Account:
        with self._editing() as accounts:
            account = _required(accounts, name)
            account.removed, account.password_hash = True, ""
        return account

    def find(self, name: str) -> Account:
        return _required(self.all(), name)

    def giver(self, name: str, taker: Account) -> Account:
        """The account, removed or not, whose data are meant. Of several that had one name, `bo:2` is the second."""
        accounts = self.all()
        plain, _, number = name.rpartition(":")
        if not number.isdecimal() or any(account.is_called(name) for account in accounts):
            plain, number = name, ""
        namesakes = {str(n): a for n, a in enumerate((a for a in accounts if a.is_called(plain)), 1)}
        meant = {n: account for n, account in namesakes.items() if number in ("", n)}
        if not meant:
            raise InputError(f"There has been no account {name}.")
        others = {n: account for n, account in meant.items() if account.id != taker.id} or meant
        if len(others) > 1:
            choices = [f"{plain}:{n} ({'removed' if a.removed else 'in use'})" for n, a in others.items()]
            raise InputError(f"Several accounts were called {plain}. Name one, oldest first: {', '.join(choices)}.")
        return next(iter(others.values()))

    def for_subject(self, subject: str, name: str) -> Account:
        """The account of someone whom the OIDC provider vouches for, made on their first visit."""
        with self._editing() as accounts:
            if not any(account.subject == subject for account in accounts):
                # A local account of the same name is someone else.
                unique = f"{name}-{fingerprint(subject)[:6]}" if _named(accounts, name) else name
                accounts.append(Account(id=_next_id(accounts), name=unique, subject=subject))
            return next(account for account in accounts if account.subject == subject)

    def check(self, name: str, password: str, address: str) -> Account | None:
        """The account, if the password is right. Raises `TooManyAttempts` after repeated failures."""
        self._count_attempt(name, address)
        account = _named(self.all(), name)
        if account is None or not account.password_hash:
            generate_password_hash(password)  # takes as long as a check, so that timing does not reveal names
            return None
        if not check_password_hash(account.password_hash, password):
            return None
        self._forget_attempts(name)
        return account

    def _count_attempt(self, name: str, address: str) -> None:
        """Each is an empty file, so that a full disk does not lock out those who could make room.

        It is counted before the password is checked, so that guesses sent in parallel count too.
        """
        limits = {_name_key(name): FAILURES_PER_NAME, fingerprint(["address", address]): FAILURES_PER_ADDRESS}
        with FileLock(self._lock):
            for path in self._attempts.glob("*"):
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > THROTTLE_SECONDS:
                        path.unlink()
            if any(len(list(self._attempts.glob(f"*{key}*"))) >= most for key, most in limits.items()):
                raise TooManyAttempts("Too many failed attempts. Try again in five minutes.")
            self._attempts.mkdir(mode=0o700, exist_ok=True)
            (self._attempts / "-".join([*limits, secrets.token_hex(4)])).touch()

    def _forget_attempts(self, name: str) -> None:
        for path in self._attempts.glob(f"{_name_key(name)}-*"):
            with suppress(OSError):  # it expires anyway
                path.unlink()

    @contextmanager
    def _editing(self) -> Iterator[list[Account]]:
        with FileLock(self._lock):
            accounts = self.all()
            yield accounts
            write_json(self.path, [asdict(account) for account in accounts])


def confirmed(password: str, again: str) -> str:
    if password != again:
        raise InputError("The new password and its repetition differ. Nothing was changed.")
    return password


def _name_key(name: str) -> str:
    return fingerprint(["name", name.casefold()])


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password)


def _next_id(accounts: list[Account]) -> str:
    return secrets.token_hex(8) if accounts else FIRST_USER


def _named(accounts: list[Account], name: str) -> Account | None:
    return next((a for a in accounts if a.is_called(name) and not a.removed), None)


def _required(accounts: list[Account], name: str) -> Account:
    if account := _named(accounts, name):
        return account
    raise InputError(f"There is no account {name}.")
