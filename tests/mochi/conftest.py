"""A stand-in account, and the real program pointed at it."""

import json

import pytest

from mochi.account import READINGS
from mochi.stand_in import StandIn


@pytest.fixture(params=READINGS)
def account(request):
    """Every test runs under both readings of what is unknown about Mochi."""
    with StandIn(**READINGS[request.param]) as stand_in:
        yield stand_in


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def env(account, home):
    return account.environment(home) | {"MOCHI_ALLOW_DECK_DELETE": "true"}


@pytest.fixture
def serve(connect, env):
    """`serve(*flags, env=changes, **client_options)` starts one more server on the account."""
    base = env
    return lambda *flags, env=None, **options: connect(
        "mochi", *flags, env=base | (env or {}), **options
    )


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def configure(home):
    def write(**settings):
        (home / "mochi").mkdir(parents=True, exist_ok=True)
        (home / "mochi/config.json").write_text(json.dumps(settings))

    return write


@pytest.fixture
def deck(account):
    return account.add_deck("Rust")


@pytest.fixture
def card(account, deck):
    return account.add_card(deck, "Q\n---\nA")


@pytest.fixture
def vocabulary(account):
    content = "# << Word >>\n---\n<< Word >>: << Meaning >>\n<< #Hard >>Tricky<</ Hard >>"
    fields = {"name": "Word", "fM3an1ng": "Meaning", "fHard000": ("Hard", "boolean")}
    return account.add_template("Vocabulary", content, fields)
