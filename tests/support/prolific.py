"""A stand-in for Prolific's API on loopback, written from its documentation. It keeps its own record of the money."""

import json
import re
import threading
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "a-secret-token-0123456789"
FEE = Decimal("0.428")
LARGEST_PAGE = 3


class Refusal(Exception):
    pass


class Prolific(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1/"
        self.studies, self.submissions, self.batches, self.requests = {}, {}, {}, []
        self.faults = {}
        """By a pattern of `METHOD path`, for its next request: a status, hang, or drop, which acts first."""
        self.received = Counter()
        """Cents, by participant."""
        self.records_lag, self.released = False, threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def start_submission(self, participant):
        """The query of the link that they are sent to."""
        study, key = list(self.studies)[-1], f"submission{len(self.submissions)}"
        assert self.studies[study]["status"] == "ACTIVE"
        self.submissions[key] = {"participant": participant, "study_id": study, "status": "ACTIVE", "bonuses": []}
        return {"PROLIFIC_PID": participant, "STUDY_ID": study, "SESSION_ID": key}

    def submission_of(self, participant):
        return [each for each in self.submissions.values() if each["participant"] == participant][-1]

    def enter_code(self, participant, code):
        submission = self.submission_of(participant)
        actions = {each["code"]: each["actions"] for each in self.studies[submission["study_id"]]["completion_codes"]}
        if submission["status"] == "ACTIVE":
            submission["status"] = "AWAITING REVIEW"
            if actions.get(code) == [{"action": "AUTOMATICALLY_APPROVE"}]:
                self.approve(submission)

    def approve(self, submission):
        if submission["status"] == "AWAITING REVIEW":
            submission["status"] = "APPROVED"
            self.received[submission["participant"]] += self.studies[submission["study_id"]]["reward"]

    def pay_bonus(self, submission, cents):
        submission["bonuses"].append(cents)
        self.received[submission["participant"]] += cents

    def answer(self, method, parts, query, body):
        match method, parts:
            case "GET", ["users", "me"]:
                return {"id": "me", "currency_code": "GBP"}
            case "POST", ["study-cost-calculator"]:
                return {"total_cost": float(body["reward"] * body["total_available_places"] * (1 + FEE))}
            case "POST", ["studies"]:
                assert len({each["code"] for each in body["completion_codes"]}) == len(body["completion_codes"])
                key = f"study{len(self.studies)}"
                self.studies[key] = body | {"id": key, "status": "UNPUBLISHED"}
                return self.studies[key]
            case "GET", ["studies"]:
                return {"results": list(self.studies.values())}  # every page is the whole list
            case "GET", ["studies", key] if key in self.studies:
                return self.studies[key]
            case "PATCH", ["studies", key]:
                study = self.studies[key]
                if study["status"] != "UNPUBLISHED":
                    assert body.keys() == {"total_available_places"}
                    assert body["total_available_places"] >= study["total_available_places"]
                study.update(body)
                return study
            case "POST", ["studies", key, "transition"]:
                moves = {
                    "PUBLISH": ("UNPUBLISHED", "ACTIVE"),
                    "PAUSE": ("ACTIVE", "PAUSED"),
                    "START": ("PAUSED", "ACTIVE"),
                }
                before, after = moves[body["action"]]
                if self.studies[key]["status"] != before:
                    raise Refusal(400)
                self.studies[key]["status"] = after
                return self.studies[key]
            case "GET", ["submissions"]:
                rows = [
                    {"id": key, "participant_id": each["participant"], "status": each["status"], "ip": "192.0.2.7"}
                    for key, each in self.submissions.items()
                    if each["study_id"] == query["study"]
                ]
                size = min(int(query.get("page_size", 20)), LARGEST_PAGE)
                return {"results": rows[(int(query["page"]) - 1) * size :][:size]}
            case "GET", ["submissions", key] if key in self.submissions:
                each = self.submissions[key]
                return each | {"id": key, "bonus_payments": [] if self.records_lag else each["bonuses"]}
            case "POST", ["submissions", "bulk-approve"]:
                for key in body["submission_ids"]:
                    self.approve(self.submissions[key])
                return "The request has been made."
            case "POST", ["submissions", "bonus-payments"]:
                lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
                assert {self.submissions[key]["study_id"] for key, _ in lines} == {body["study_id"]}
                key = f"batch{len(self.batches)}"
                self.batches[key] = [(self.submissions[who], int(100 * Decimal(amount))) for who, amount in lines]
                cents = sum(each for _, each in self.batches[key])
                return {"id": key, "amount": cents, "total_amount": round(cents * (1 + FEE))}
            case "POST", ["bulk-bonus-payments", key, "pay"]:
                for submission, cents in self.batches[key]:  # as often as it is asked
                    self.pay_bonus(submission, cents)
                return None
        raise Refusal(404)


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, prolific = urlsplit(self.path), self.server
        path = url.path.removeprefix("/api/v1/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "null")
        prolific.requests.append(request := f"{self.command} {path}")
        fault = prolific.faults.pop(next((each for each in prolific.faults if re.search(each, request)), ""), None)
        if fault == "hang":
            prolific.released.wait()
            return
        try:
            if isinstance(fault, int) or self.headers["Authorization"] != f"Token {TOKEN}":
                raise Refusal(fault or 401)
            reply = prolific.answer(self.command, path.strip("/").split("/"), dict(parse_qsl(url.query)), body)
            status = 202 if reply is None else 200
        except Refusal as refusal:
            status = refusal.args[0]
            reply = {"error": {"status": status, "title": "No", "detail": f"Not for {self.headers['Authorization']}"}}
        if fault != "drop":
            self.send_response(status)
            self.send_header("Content-Length", len(data := b"" if reply is None else json.dumps(reply).encode()))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *_):
        pass
