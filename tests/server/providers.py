"""Mock OpenID providers on loopback: a plain one, and three that depart from it as Okta, Entra ID and ADFS do."""

import base64
import hashlib
import secrets
import threading
import time
from urllib.parse import urlencode

from flask import Flask, redirect, request
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

KEY = RSAKey.generate_key(2048, {"kid": "key"})
CLIENT, SECRET = "amoeboid", "a.Secret~with_signs"


class Provider:
    """Whoever is `user` logs in at once. Here that is a pair of the ID token's claims and of those of userinfo."""

    path = ""

    def __init__(self, tls=None):
        app = Flask(__name__)
        self._server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls)
        self.issuer = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.port}{self.path}"
        self.settings = {"oidc_issuer": self.issuer, "oidc_client_id": CLIENT, "oidc_client_secret": SECRET}
        self.user, self.key, self._grants = None, KEY, {}
        metadata = {f"{name}_endpoint": f"{self.issuer}/{name}" for name in ("authorization", "token", "userinfo")}
        metadata |= {"issuer": self.issuer, "jwks_uri": f"{self.issuer}/keys"}
        routes = {
            ".well-known/openid-configuration": lambda: metadata,
            "keys": lambda: {"keys": [KEY.as_dict(private=False)]},
            "authorization": self._authorize,
            "token": self._token,
            "userinfo": self._userinfo,
        }
        for name, view in routes.items():
            app.add_url_rule(f"{self.path}/{name}", name, view, methods=["GET", "POST"])

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def id_claims(self, user, scopes):
        return user[0]

    def userinfo(self, user, scopes):
        return {"sub": user[0]["sub"], **user[1]}

    def _authorize(self):
        self._grants[code := secrets.token_hex(8)] = (self.user, request.args)
        return redirect(f"{request.args['redirect_uri']}?{urlencode({'code': code, 'state': request.args['state']})}")

    def _token(self):
        user, asked = self._grants.pop(request.form["code"])
        if (request.authorization.username, request.authorization.password) != (CLIENT, SECRET):
            return {"error": "invalid_client", "error_description": "The client's secret is wrong."}, 401
        challenge = base64.urlsafe_b64encode(hashlib.sha256(request.form["code_verifier"].encode()).digest())
        proof = (challenge.decode().rstrip("="), request.form["redirect_uri"])
        if proof != (asked["code_challenge"], asked["redirect_uri"]):
            return {"error": "invalid_grant"}, 400
        now, scopes = int(time.time()), asked["scope"].split()
        usual = {"iss": self.issuer, "aud": CLIENT, "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        signed = jwt.encode({"alg": "RS256", "kid": "key"}, usual | self.id_claims(user, scopes), self.key)
        self._grants[access := secrets.token_hex(8)] = (user, scopes)
        return {"access_token": access, "token_type": "Bearer", "expires_in": 3600, "id_token": signed}

    def _userinfo(self):
        return self.userinfo(*self._grants[request.authorization.token])


def member(name, groups=(), **more):
    """A `user` of the three below."""
    subject = base64.b64encode(hashlib.sha256(name.encode()).digest()).decode()  # nothing that one could guess
    return {"subject": subject, "name": name, "address": f"{name}@example.org", "groups": list(groups), **more}


class Okta(Provider):
    """In the code flow its ID token is "thin": `email_verified` and the groups are in userinfo only."""

    def id_claims(self, user, scopes):
        return {"sub": user["subject"], "email": user["address"], "preferred_username": user["address"], "ver": 1}

    def userinfo(self, user, scopes):
        groups = {"groups": user["groups"]} if "groups" in scopes else {}
        return self.id_claims(user, scopes) | {"email_verified": user.get("verified", True)} | groups


class Entra(Provider):
    """It has no `email_verified`, and `xms_edov` or `upn` only on request. Past 200 groups, it sends a link."""

    path = "/tenant/v2.0"

    def id_claims(self, user, scopes):
        claims = self.userinfo(user, scopes) | {"preferred_username": user["address"], "tid": "tenant", "ver": "2.0"}
        claims |= {name: user[name] for name in ("xms_edov", "upn", "roles") if name in user}
        if len(user["groups"]) > 200:
            return claims | {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": self.issuer}}}
        return claims | ({"groups": user["groups"]} if user["groups"] else {})

    def userinfo(self, user, scopes):
        return {"sub": user["subject"], "name": user["name"], "email": user.get("mail", user["address"])}


class Adfs(Provider):
    """It names users by `upn`, and refuses userinfo. Its rules' claims need `allatclaims`; a list of one is text."""

    path = "/adfs"

    def id_claims(self, user, scopes):
        claims = {"sub": user["subject"], "upn": user["address"], "unique_name": f"EXAMPLE\\{user['name']}"}
        groups = user["groups"] if "allatclaims" in scopes else []
        return claims | ({"group": groups[0] if len(groups) == 1 else groups} if groups else {})

    def userinfo(self, user, scopes):
        return "", 401, {"WWW-Authenticate": 'Bearer error="invalid_token", error_description="MSIS9921"'}
