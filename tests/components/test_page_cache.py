from flask import Flask

from amoeboid.components.server import page_cache


def test_a_page_in_use_outlasts_any_number_of_others_within_the_size_limit(monkeypatch):
    monkeypatch.setattr(page_cache, "MOST_BYTES", 5000)
    server, drawn = Flask(__name__), []
    page_cache.install_page_cache(server, None)

    def show(key):
        assert page_cache.cached_page(key, lambda: drawn.append(key) or key * 1000) == key * 1000

    with server.app_context():
        for key in "abcdefga":
            show("*")
            show(key)
        page_cache.forget_pages()
        show("*")
    assert "".join(drawn) == "*abcdefga*"
