"""A server's configuration. Each field is read from the environment variable AMOEBOID_<FIELD>."""

import os
from dataclasses import dataclass, fields
from urllib.parse import urlsplit

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class Configuration(Settings):
    token: str | None = option(None, "Token", "The start-up token; generated if not given.")
    url: str = option("", "Public address", "As users type it. It gives the host name, the URL prefix and HTTPS.")
    proxies: int = option(0, "Reverse proxies", "How many stand in front and set X-Forwarded-For.", low=0)
    redis_url: str | None = option(None, "Redis address", "Moves the queue and the cache to Redis.")
    web_runs_jobs: bool = option(True, "Web runs jobs", "Off leaves all jobs to `amoeboid worker`.")
    guests: bool = option(False, "Guests", "Let visitors try the demos and their own uploads.")
    guest_hours: float = option(24.0, "Guests' hours", "How long a guest's data are kept.", low=0)
    guest_gb: float = option(0.5, "A guest's quota", "All guests together get `disk_gb`.", low=0)
    disk_gb: float = option(50.0, "Disk quota", "Per user, with results.", low=0)
    most_jobs: int = option(12, "Job quota", "Jobs that one user may have waiting or running.", low=1)
    job_gb: float | None = option(None, "A job's memory", "Half of the machine's or container's if not given.", low=0)
    job_minutes: float = option(120.0, "A job's time", "A job is stopped after this.", low=0)
    oidc_issuer: str | None = option(None, "OIDC issuer", "The provider's address.")
    oidc_client_id: str = option("", "OIDC client", "As registered with the provider.")
    oidc_client_secret: str = option("", "OIDC secret", "As registered with the provider.")
    oidc_scope: str = option("openid email profile", "OIDC scope", "Add `groups` if the provider needs it.")
    oidc_users: tuple[str, ...] = option((), "OIDC users", "Verified e-mail addresses, or subjects, to admit.")
    oidc_user_claim: str = option("", "OIDC user claim", "A further claim to look up in `oidc_users`, such as `upn`.")
    oidc_groups: tuple[str, ...] = option((), "OIDC groups", "Values of the groups claim to admit.")
    oidc_groups_claim: str = option("groups", "OIDC groups claim", "Such as `roles`, or ADFS's `group`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.url and urlsplit(self.url).scheme not in ("http", "https"):
            raise InputError("AMOEBOID_URL must be a whole address, such as https://lab.example.org/amoeboid/.")
        if self.redis_url and urlsplit(self.redis_url).scheme not in ("redis", "rediss", "unix"):
            raise InputError("AMOEBOID_REDIS_URL must be a whole address, such as redis://127.0.0.1:6379/0.")
        if self.oidc_issuer and not (self.oidc_client_id and (self.oidc_users or self.oidc_groups)):
            raise InputError("OIDC needs AMOEBOID_OIDC_CLIENT_ID, and AMOEBOID_OIDC_USERS or AMOEBOID_OIDC_GROUPS.")
        if self.oidc_issuer and "openid" not in self.oidc_scope.split():
            raise InputError("AMOEBOID_OIDC_SCOPE must include openid. Separate its words with spaces.")

    @classmethod
    def from_environment(cls) -> "Configuration":
        values = {spec.name: os.environ.get(f"AMOEBOID_{spec.name.upper()}") for spec in fields(cls)}
        return cls.of({name: value for name, value in values.items() if value})

    @property
    def prefix(self) -> str:
        return "/" + "".join(f"{part}/" for part in urlsplit(self.url).path.split("/") if part)
