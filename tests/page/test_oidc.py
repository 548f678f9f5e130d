"""Logging in through the real oidc-provider, behind a proxy with TLS, with two replicas on PostgreSQL."""

import json
import re
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from playwright.sync_api import expect

from scripts.programs_for_tests import node, oidc_provider
from tests.support.keys import write_certificate
from tests.support.manifests import write_folder
from tests.support.pages import blocks
from tests.support.serving import Served
from tests.support.stores import records, sql, tables_with

# With characters that have to be escaped on the way.
SECRET = "a secret: 100% of it+more"
STAFF = ["apc-reviewers"]
VERIFIED = {"email_verified": True}
ACCOUNTS = {
    "ann": VERIFIED | {"email": "ann@corp.example", "groups": [*STAFF, "finance", "odd\u00a0name"]},
    "bob": VERIFIED | {"email": "bob@corp.example", "groups": [*STAFF, "finance"]},
    "sal": VERIFIED | {"email": "sal@corp.example", "groups": STAFF[0]},
    "auditor": VERIFIED | {"email": "al@audit.example"},
    "stranger": VERIFIED | {"email": "eve@else.example", "groups": ["finance"]},
    "unverified": {"email": "ann@corp.example", "email_verified": False, "groups": STAFF},
    "nameless": {"groups": STAFF},
    "thin": VERIFIED | {"email": "ty@corp.example", "idToken": {"email": "ty@corp.example", "groups": STAFF}},
    "two-faced": VERIFIED | {"email": "eve@else.example", "idToken": {"email": "ann@corp.example", "groups": STAFF}},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("oidc")
    certificate, store = write_certificate(folder / "provider.pem"), postgres.new_database()
    files = {"certificate": certificate, "key": certificate.with_suffix(".key"), "replicasFile": folder / "replicas"}
    given = json.dumps(files | {"module": oidc_provider(), "secret": SECRET, "accounts": ACCOUNTS}, default=str)
    with ExitStack() as stack:
        stack.callback(postgres.drop_database, store)
        program = [node(), Path(__file__).with_name("provider.mjs"), given]
        provider = stack.enter_context(subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        stack.callback(provider.terminate)
        urls = json.loads(next(line for line in provider.stdout if line.startswith(b"{")))
        command = blocks("docs/identity.md", "sh")[0].partition("apc serve policies/")[2].replace("\\\n", "")
        command = command.replace("https://id.corp.example", urls["issuer"])
        words = shlex.split(command.replace("https://apc.corp.example", urls["publicUrl"]))
        words += [f"--oidc-ca-file={certificate}", "--oidc-name=*@audit.example", "--log-level=debug"]
        policies = write_folder(folder / "policies", blocks("docs/identity.md", "yaml")[0])

        # The option must win over the machine's own certificates.
        variables = {
            "APC_OIDC_CLIENT_SECRET": SECRET,
            "REQUESTS_CA_BUNDLE": str(write_certificate(folder / "other.pem")),
        }

        def start(*more):
            return closing(Served(policies, *words, *more, store=store, env=variables))

        replicas = [stack.enter_context(start()) for _ in range(2)]
        files["replicasFile"].write_text(json.dumps([replica.url for replica in replicas]))
        host = stack.enter_context(replicas[0].gate("host"))
        yield SimpleNamespace(
            url=urls["publicUrl"],
            issuer=urls["issuer"],
            replicas=replicas,
            host=host,
            store=store,
            start=start,
            ca=certificate,
        )


@pytest.fixture
def visit(site, browser):
    with ExitStack() as profiles:

        def sign_in(account, path="/"):
            page = profiles.enter_context(closing(browser.new_context(ignore_https_errors=True))).new_page()
            page.goto(site.url + path)
            page.get_by_role("link", name="Log in with 127.0.0.1").click()
            page.get_by_label("Account").fill(account)
            page.get_by_role("button", name="Sign in").click()
            return page

        yield sign_in


class Visitor:
    """A browser's part by hand, straight to one replica, so that a test can stop half way."""

    def __init__(self, site, replica=None):
        self._ca, self._replica, self.cookies = str(site.ca), (replica or site.replicas[0]).client(), {}

    def get(self, path, **query):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        reply = self._replica.send("GET", path, params=query, headers={"Cookie": cookie})
        self.cookies |= dict(re.findall(r"^([\w-]+)=(\w+)", reply.headers.get("Set-Cookie", "")))
        return reply

    def answer_for(self, account, **query):
        with requests.Session() as link:
            link.trust_env, link.verify = False, self._ca
            form = link.get(self.get("/login/oidc", **query).headers["Location"])
            resume = link.post(form.url, {"account": account}, allow_redirects=False).headers["Location"]
            return dict(parse_qsl(urlsplit(link.get(resume, allow_redirects=False).headers["Location"]).query))

    def finish(self, answer):
        return self.get("/login/oidc/callback", **answer)


def test_two_members_of_a_group_log_in_and_make_a_quorum(site, visit):
    session = site.host.open_session("billing", user="uma@corp.example")
    path = f"/approvals/{session.decide('refund').approval_id}"
    expect(visit("sal", path).locator("main")).to_contain_text("is not in the group finance")
    for account in ("ann", "bob"):
        assert not session.decide("refund")
        page = visit(account, path)
        page.get_by_role("button", name="Approve").click()
        expect(page.locator(".given").last).to_contain_text(f"{account}@corp.example")
    assert session.decide("refund")
    assert [(each["by"], each["groups"], each["account"]) for each in records(site.store, session.id, "review")] == [
        (f"{name}@corp.example", [*STAFF, "finance"], {"issuer": site.issuer, "subject": name})
        for name in ("ann", "bob")
    ]
    [cookie] = (each for each in page.context.cookies(site.url) if "login" in each["name"])
    assert [cookie[key] for key in ("name", "secure", "httpOnly", "sameSite")] == ["__Host-apc_login", 1, 1, "Strict"]
    logs = str([replica.log() for replica in site.replicas])
    assert [secret for secret in (SECRET, cookie["value"], "code_verifier", "code=") if secret in logs] == []
    assert tables_with(site.store, cookie["value"]) == []
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("link", name="Log in with")).to_be_visible()
    assert sql(site.store, "SELECT hash FROM logins WHERE name = 'bob@corp.example'") == []


@pytest.mark.parametrize(
    ("account", "complaint"),
    [
        ("stranger", "is not among those who may review"),
        ("unverified", "has not verified the address"),
        ("two-faced", "has not verified the address"),
        ("nameless", "did not say clearly who you are"),
        ("cancelled", "did not log you in (access_denied)"),
    ],
)
def test_an_account_is_not_enough(site, account, complaint):
    visitor = Visitor(site)
    refused = visitor.finish(visitor.answer_for(account, next="/sessions"))
    assert (refused.status_code, visitor.get("/").status_code) == (403, 401)
    assert complaint in refused.text
    assert "/login/oidc?next=/sessions" in refused.text


def test_userinfo_may_verify_the_address_in_the_id_token(site):
    visitor = Visitor(site)
    assert (visitor.finish(visitor.answer_for("thin")).status_code, visitor.get("/").status_code) == (200, 200)


def test_an_answer_counts_once_and_only_for_the_attempt_that_asked(site):
    ann, other = Visitor(site), Visitor(site)
    first, second = (ann.answer_for("ann", next=target) for target in ("/sessions", "//else.example"))
    assert other.finish(first).status_code == 400
    others = other.answer_for("bob")
    refused = [
        other.finish(first),
        ann.finish(first | {"state": first["state"].replace("/sessions", "/")}),
        ann.finish(first | {"state": "é"}),
        ann.finish(first | {"iss": "https://else.example"}),
        ann.finish(first | {"code": others["code"]}),
    ]
    assert ([reply.status_code for reply in refused], ann.get("/").status_code) == ([400, 400, 400, 403, 502], 401)
    assert [re.search('url=([^"]*)', ann.finish(answer).text)[1] for answer in (first, second)] == ["/sessions", "/"]
    assert [ann.get("/").status_code, ann.finish(first).status_code] == [200, 502]


def test_a_login_ends_when_an_operator_or_the_settings_say_so(site, apc):
    visitor = Visitor(site)
    visitor.finish(visitor.answer_for("auditor"))
    with site.start(f"--oidc-issuer={site.issuer}/") as changed:
        elsewhere = Visitor(site, changed)
        elsewhere.cookies = visitor.cookies
        assert [each.get("/").status_code for each in (visitor, elsewhere)] == [200, 401]
        assert elsewhere.get("/login/oidc").status_code == 502
        assert any("does not match" in line["message"] for line in changed.log())
    assert "now logged out" in apc("token", "logout", "al@audit.example", "--store", site.store).stdout
    assert visitor.get("/").status_code == 401


def test_a_provider_that_hangs_holds_up_nothing_else(site):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(40) as pool:
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with site.start(f"--oidc-issuer={issuer}") as served:
            form = {"token": served.token("reviewer")}
            tries = [pool.submit(served.client().get, "/login/oidc") for _ in range(40)]
            assert [each.result().status_code for each in islice(as_completed(tries), 4)] == [429] * 4
            assert served.client().send("POST", "/login", data=form, headers={"Origin": served.url}).status_code == 303
            silent.close()
            assert {each.result().status_code for each in tries} == {429, 502}


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--oidc-group g", "need --oidc-issuer, --oidc-client-id and --public-url"),
        ("{usual}", "say who may review"),
        ("{usual} --oidc-group g --oidc-issuer http://id.example", "--oidc-issuer must be an https URL"),
        ("{usual} --oidc-group g --public-url http://apc.example", "--public-url must be an https URL"),
        ("--public-url https://apc.example/review", "with no path"),
    ],
)
def test_a_mistake_in_the_options_is_named(apc, words, complaint):
    usual = "--oidc-issuer https://id.example --oidc-client-id apc --public-url https://apc.example"
    result = apc("serve", ".", *words.format(usual=usual).split())
    assert (result.exit_code, complaint in result.stderr) == (2, True)
