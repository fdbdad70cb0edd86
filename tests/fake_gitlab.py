"""A fake GitLab on loopback, with one merge request. test_gitlab.py holds it to python-gitlab."""

import itertools
import json
import re

from fake_github.server import Site

TOKEN = "token-of-the-fake-gitlab"
BOT = {"id": 9, "username": "project_3_bot"}
REQUEST = "/api/v4/projects/3/merge_requests/7"


class Lab(Site):
    """With `loses_replies`, a new note is kept and the connection is closed."""

    def __init__(self):
        self.head, self.notes, self.quick_actions = None, [], []
        self.can_write, self.loses_replies = True, False
        self._ids = itertools.count(1)
        self.listen()

    @property
    def env(self):
        request = {"CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "7"}
        return request | {"CI_API_V4_URL": f"{self.url}/api/v4", "GITLAB_TOKEN": TOKEN}

    def add(self, body, author=BOT):
        self.notes.append({"id": next(self._ids), "body": body, "author": author, "system": False})
        return self.notes[-1]

    def answer(self, exchange, body):
        status, value, headers = self._reply(exchange, body)
        if status == 201 and self.loses_replies:
            return None
        return status, headers, b"" if status == 204 else json.dumps(value).encode()

    def _reply(self, exchange, body):
        if exchange.headers.get("private-token") != TOKEN:
            return 401, {"message": "401 Unauthorized"}, {}
        if exchange.method != "GET" and not self.can_write:
            return 403, {"error": "insufficient_scope"}, {}
        if body:
            self.quick_actions += re.findall(r"^/\w+", body["body"], re.M)
        asked = exchange.method, exchange.path
        if asked == ("GET", "/api/v4/user"):
            return 200, BOT, {}
        if asked == ("GET", REQUEST):
            return 200, {"id": 70, "iid": 7, "project_id": 3, "sha": self.head}, {}
        if asked == ("GET", f"{REQUEST}/notes"):
            return self._page(exchange)
        if asked == ("POST", f"{REQUEST}/notes"):
            return 201, self.add(body["body"]), {}
        for note in self.notes:
            if asked == ("PUT", f"{REQUEST}/notes/{note['id']}") and note["author"] == BOT:
                note["body"] = body["body"]
                return 200, note, {}
            if asked == ("DELETE", f"{REQUEST}/notes/{note['id']}") and note["author"] == BOT:
                self.notes.remove(note)
                return 204, None, {}
        return 404, {"message": "404 Not found"}, {}

    def _page(self, exchange):
        size, number = int(exchange.query.get("per_page", 20)), int(exchange.query.get("page", 1))
        notes = self.notes if exchange.query.get("sort") == "asc" else self.notes[::-1]
        headers = {"x-next-page": ""}
        if number * size < len(notes):
            query = "&".join(f"{name}={value}" for name, value in (exchange.query | {"page": number + 1}).items())
            headers = {"x-next-page": str(number + 1), "link": f'<{self.url}{exchange.path}?{query}>; rel="next"'}
        return 200, notes[(number - 1) * size : number * size], headers
