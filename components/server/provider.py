"""An institution's log-in (OpenID Connect): whom the provider vouches for, and whether they are on our list."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Flask
from joserfc.errors import JoseError
from requests import RequestException

from amoeboid.workspace.configuration import Configuration

PROVIDER_ERRORS = (AuthlibBaseError, JoseError, RequestException)

log = logging.getLogger(__name__)


def install_provider(server: Flask, configuration: Configuration) -> None:
    if configuration.oidc_issuer:
        server.extensions["provider"] = OAuth(server).register(
            "provider",
            client_id=configuration.oidc_client_id,
            client_secret=configuration.oidc_client_secret,
            server_metadata_url=f"{configuration.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": configuration.oidc_scope, "code_challenge_method": "S256", "default_timeout": 10},
        )


@dataclass(frozen=True)
class Identity:
    signed: Mapping[str, Any]  # the claims of the ID token
    userinfo: Mapping[str, Any]  # Okta, for one, gives the groups and `email_verified` only here

    @property
    def claims(self) -> dict[str, Any]:
        return {**self.userinfo, **self.signed}

    @property
    def subject(self) -> str:
        return str(self.signed["sub"])

    @property
    def verified_email(self) -> str:
        """Some providers let anyone type an address, so it counts only if the source that gave it vouches for it."""
        for source in (self.signed, self.userinfo):
            verified = source.get("email_verified", source.get("xms_edov"))  # the second is Entra's
            if source.get("email") and str(verified).lower() == "true":
                return str(source["email"])
        return ""

    @property
    def name(self) -> str:
        """To show to colleagues. It admits nobody."""
        chosen = self.claims.get("preferred_username") or self.claims.get("upn")
        return self.verified_email or str(chosen or self.subject)

    def values(self, claim: str) -> set[str]:
        """ADFS sends a list of one as plain text."""
        value = self.claims.get(claim) or []
        return set(map(str, value if isinstance(value, list) else [value]))

    def is_listed(self, configuration: Configuration) -> bool:
        names = {name.casefold() for name in (self.verified_email, *self.values(configuration.oidc_user_claim)) if name}
        return (
            self.subject in configuration.oidc_users
            or any(listed.casefold() in names for listed in configuration.oidc_users)
            or not self.values(configuration.oidc_groups_claim).isdisjoint(configuration.oidc_groups)
        )

    def why_unlisted(self, configuration: Configuration) -> str:
        """For the administrator. It names claims and settings, but not their values."""
        reasons = []
        if configuration.oidc_users:
            reasons.append(self._why_no_user(configuration.oidc_user_claim))
        if configuration.oidc_groups:
            reasons.append(self._why_no_group(configuration.oidc_groups_claim))
        return " ".join([*reasons, f"The provider sent the claims {', '.join(sorted(self.claims))}."])

    def _why_no_user(self, claim: str) -> str:
        if claim and claim not in self.claims:
            return f"There is no claim {claim}, which AMOEBOID_OIDC_USER_CLAIM names."
        if claim or self.verified_email:
            return f"The {claim or 'address'} is not in AMOEBOID_OIDC_USERS."
        lack = "The address is not marked as verified" if "email" in self.claims else "There is no address"
        return f"{lack}: put the subject into AMOEBOID_OIDC_USERS, or set AMOEBOID_OIDC_USER_CLAIM."

    def _why_no_group(self, claim: str) -> str:
        if claim in self.claims:
            return f"No value of the claim {claim} is in AMOEBOID_OIDC_GROUPS."
        if claim in self.claims.get("_claim_names", ()):
            return "The groups were too many for the token: have the provider send only those assigned to amoeboid."
        return f"There is no claim {claim}: check AMOEBOID_OIDC_SCOPE and AMOEBOID_OIDC_GROUPS_CLAIM."


def identify(provider: Any) -> Identity:
    """Who has just come back from the provider. Raises one of `PROVIDER_ERRORS`."""
    token = provider.authorize_access_token()
    if not token.get("userinfo"):  # where Authlib puts the ID token's claims, once it has checked them
        raise AuthlibBaseError("no_id_token", "The provider sent no ID token.")
    userinfo = {}
    if "userinfo_endpoint" in provider.load_server_metadata():
        try:
            userinfo = provider.userinfo(token=token)
        except RequestException as error:  # ADFS refuses it to every client that has claims of its own
            log.info("the OIDC provider gave no userinfo, so only the ID token counts: %r", str(error))
    return Identity(token["userinfo"], userinfo)
