"""A chat endpoint on loopback. It plays the outcomes in its `script`, and then gives its `usual` reply."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(content="Answer: A", reason="stop", **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": content, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}, {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({"time": time.monotonic(), "key": self.headers["Authorization"], **body})
        self.server.envelopes.append({"path": self.path, "headers": str(self.headers)})
        outcome = self.server.script.pop(0) if self.server.script else self.server.usual(body)
        if outcome == "hang":
            time.sleep(3)
        if isinstance(outcome, str):
            return
        status, content, headers = outcome
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())


class StandInEndpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seen, self.script, self.usual = [], [], lambda body: reply(f"seed {body.get('seed')}")
        self.envelopes, self.url = [], f"http://127.0.0.1:{self.server_port}/v1"


KEY = "secret-key-0123456789"
ENV = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": ""}


def failure(status, message="", **headers):
    return status, {"error": {"message": message}}, headers
