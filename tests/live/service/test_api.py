"""The service, through real servers on loopback."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from live.helpers import ADMIN, DECIDE, TOKENS, Server, bearer, client, run_sql, set_reachable
from openfeature import api as openfeature
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.exception import ErrorCode
from prometheus_client.parser import text_string_to_metric_families

import regretless as rl


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("service"), "trial.db")
    yield server
    server.kill()
    assert "Traceback" not in server.log()


@pytest.fixture
def http(server):
    return server.http


@pytest.fixture
def name(http, request):
    """A new experiment."""
    name = request.node.originalname[:100]
    made = http.post("/experiments", json={"name": name, "arms": ["a", "b"], "max_arms": 3})
    assert made.status_code == 200, made.text
    return name


def test_a_decision_its_reward_and_the_report(http, name):
    path = f"/experiments/{name}"
    decision = http.post(f"{path}/decisions").json()
    assert decision["arm"] in "ab" and decision["probability"] == 0.5
    sent = {"id": decision["id"], "reward": 1}
    for repeated in (False, True):
        answer = http.post(f"{path}/rewards", json=sent).json()
        assert answer == {**sent, "counted": True, "repeated": repeated}
    assert http.post(f"{path}/rewards", json={**sent, "reward": 0}).status_code == 409
    assert http.post(f"{path}/rewards", json={**sent, "reward": 0, "correct": True}).is_success

    assert http.post(f"{path}/arms", json={"arm": "c/d"}).is_success
    assert http.patch(f"{path}/arms", json={"arm": "a", "status": "paused"}).is_success
    asked = {"key": 7, "allowed": ["a", "c/d"], "context": {"city": "Oslo"}}
    assert http.post(f"{path}/decisions", json=asked).json()["arm"] == "c/d"
    assert http.post(f"{path}/rewards", json={"key": "7", "reward": True}).is_success
    report = http.get(path).json()
    assert (report["decisions"], report["rewards"], report["winner"]) == (2, 2, None)
    assert report in http.get("/experiments").json()["experiments"]


def test_each_item_of_a_batch_stands_alone(http, name):
    path = f"/experiments/{name}"
    asked = [{"key": "k"}, {"allowed": ["z"]}, {"key": "k"}, {}]
    first, refused, again, _ = http.post(
        f"{path}/decisions/batch", json={"decisions": asked}
    ).json()["decisions"]
    assert refused["status"] == 404 and again == {**first, "repeated": True}
    sent = [{"key": "k", "reward": value} for value in (2, 1, 1, 0)]
    answers = http.post(f"{path}/rewards/batch", json={"rewards": sent}).json()["rewards"]
    assert [a.get("status", a.get("repeated")) for a in answers] == [422, False, True, 409]
    assert http.get(path).json()["rewards"] == 1


def test_bad_requests_get_a_4xx_that_names_the_cause(http, name):
    path = f"/experiments/{name}"
    for place, body, status, words in [
        ("/experiments/nothing/decisions", "", 404, "Unknown experiment 'nothing'"),
        (f"{path}/decisions", '{"key": ', 400, "Invalid JSON"),
        (f"{path}/decisions", "[" * 10**5, 400, "Invalid JSON"),
        (f"{path}/decisions", '{"keys": 1}', 422, "keys: Extra inputs"),
        (f"{path}/decisions", " " * (2**20 + 1), 413, "1,048,576 bytes"),
        (f"{path}/decisions", iter([b" " * 2**19] * 3), 413, "1,048,576 bytes"),
        (f"{path}/decisions/batch", '{"decisions": [' + "{}," * 1000 + "{}]}", 422, "at most 1000"),
        (f"{path}/rewards", '{"id": "d1-00000000", "reward": 1}', 404, "no decision"),
        (f"{path}/rewards", '{"id": "d1-00000000", "reward": 7}', 422, "outside the range"),
        (f"{path}/rewards", '{"id": "d1-00000000", "reward": NaN}', 422, "reward: Input"),
        (f"{path}/decisions", '{"key": 1.5}', 422, "key: Input"),
        (f"{path}/decisions", '{"context": 1}', 422, "context: Input"),
        (f"{path}/rewards", '{"id": "d1-00000000"}', 422, "reward: Field required"),
        ("/experiments", f'{{"name": "{name}", "arms": [1, 2]}}', 409, "other settings"),
        ("/experiments", '{"name": "x", "arms": [1, 2], "algorithm": "this.s"}', 422, "algorithm"),
    ]:
        answer = http.post(place, content=body)
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
    assert http.get(path).json()["decisions"] == 0


def test_foreign_hosts_and_origins_are_refused(server, http):
    for headers, status in [
        ({"Host": "shop.example"}, 403),
        ({"Host": "127.0.0.1.shop.example"}, 403),
        ({"Host": "shop.example@localhost"}, 403),
        ({"Host": "localhost/shop.example"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": server.url}, 200),
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ]:
        assert http.get("/experiments", headers=headers).status_code == status, headers


def test_the_real_ofrep_client_gets_an_arm(server, http, name):
    openfeature.set_provider(OFREPProvider(server.url, timeout=120))
    flags, visitor = openfeature.get_client(), EvaluationContext("visitor-1", {"plan": "free"})
    first, again = (flags.get_string_details(name, "fallback", visitor) for _ in range(2))
    assert first.value == first.variant == again.value and first.value in ("a", "b")
    assert first.reason == "SPLIT" and first.flag_metadata["probability"] == 0.5
    receipt = http.post(f"/experiments/{name}/rewards", json={"key": "visitor-1", "reward": 1})
    assert receipt.json()["id"] == first.flag_metadata["id"]

    for flag, context, code in [
        ("nothing", visitor, ErrorCode.FLAG_NOT_FOUND),
        (name, EvaluationContext(), ErrorCode.TARGETING_KEY_MISSING),
        (name, EvaluationContext("v", {"allowed": ["z"]}), ErrorCode.INVALID_CONTEXT),
    ]:
        failed = flags.get_string_details(flag, "fallback", context)
        assert (failed.value, failed.error_code) == ("fallback", code)
    openfeature.shutdown()


def test_ofrep_in_bulk(http, name):
    path, body = "/ofrep/v1/evaluate/flags", {"targetingKey": "v", "experiments": [name]}
    answer = http.post(path, json={"context": body})
    assert answer.json()["flags"] == [http.post(f"{path}/{name}", json={"context": body}).json()]
    unchanged = {"If-None-Match": answer.headers["ETag"]}
    assert http.post(path, json={"context": body}, headers=unchanged).status_code == 304
    assert http.post(path, content="{").json()["errorCode"] == "PARSE_ERROR"


def test_tokens_have_two_kinds_and_are_never_logged(serve, sqlite):
    rl.Experiment.create(sqlite, "trial", 2)
    tokens = TOKENS | {"REGRETLESS_DECIDE_TOKEN": f"an-older-token-still-valid, {DECIDE}"}
    options = ["--allow-host", "bandit.example", "--allow-origin", "https://shop.example"]
    server = serve(sqlite, *options, **tokens)
    http, decide = server.http, "/experiments/trial/decisions"
    for path, operations in http.get("/openapi.json").json()["paths"].items():
        is_for_deciding = any(word in path for word in ("decisions", "rewards", "ofrep"))
        for method in operations if path != "/health" else ():
            for headers in ({}, bearer("wrong"), {"Authorization": "Bearer"}):
                assert http.request(method, path, headers=headers).status_code == 401
            status = http.request(method, path, headers=bearer(DECIDE)).status_code
            assert (status == 403) is not is_for_deciding
    assert http.post(decide, headers={"X-API-Key": DECIDE, "Host": "bandit.example"}).is_success
    assert http.get("/experiments/trial", headers=bearer(ADMIN)).json()["decisions"] == 1
    assert http.get("/health", headers={"Host": "other.example"}).status_code == 403

    asks = {"Origin": "https://shop.example", "Access-Control-Request-Method": "POST"}
    assert (
        http.options(decide, headers=asks).headers["Access-Control-Allow-Origin"] == asks["Origin"]
    )
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    assert "0123456789" not in server.announcement + server.process.stdout.read() + server.log()


def hammer(url, count, until=None):
    """Make and reward decisions on 16 connections, and give the ids that were acknowledged."""
    rewarded, enough = [], threading.Event()

    def visit(_):
        with client(f"{url}/experiments/trial") as http:
            while len(rewarded) < (20 * count if until else count):
                try:
                    id = http.post("/decisions").json()["id"]
                    assert http.post("/rewards", json={"id": id, "reward": 1}).json()["counted"]
                except httpx.TransportError:
                    break
                rewarded.append(id)
                if len(rewarded) >= count:
                    enough.set()
        enough.set()

    with ThreadPoolExecutor(16) as pool:
        results = pool.map(visit, range(16))
        if until and enough.wait(120):
            until()
        list(results)
    return rewarded


def test_workers_share_a_store_and_stop_cleanly_under_load(serve, store, tmp_path):
    experiment = rl.Experiment.create(store, "trial", ["a", "b"])
    server = serve(store, "--workers", "2")
    rewarded = hammer(server.url, 200)
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]

    def total(name, route=""):
        named = (sample for sample in samples if sample.name == f"regretless_{name}")
        return sum(s.value for s in named if s.labels.get("route", "").endswith(route))

    assert total("rewards_total") == total("request_seconds_count", "rewards") == len(rewarded)

    rewarded += hammer(server.url, 100, until=server.process.terminate)
    assert (server.process.wait(60), server.log()) == (0, "")
    assert experiment.report().rewards == len(rewarded)
    assert not list(tmp_path.glob("regretless-metrics-*"))


def test_acknowledged_requests_survive_kill_9_and_were_committed_in_groups(serve, store):
    experiment = rl.Experiment.create(store, "trial", ["a", "b"])
    server = serve(store)
    rewarded = hammer(server.url, 200, until=server.kill)
    log = experiment.log(include_open=True)
    assert len(rewarded) >= 200 and set(rewarded) <= set(log["id"][log["reward"] == 1])
    [(events, commits)] = run_sql(
        store, "SELECT count(*), count(DISTINCT time) FROM regretless_events"
    )
    assert commits < events


def test_a_lost_database_is_a_503_until_it_returns(serve, postgres):
    rl.Experiment.create(postgres, "trial", 2)
    server = serve(postgres)
    for is_reachable, status in [(True, 200), (False, 503), (True, 200)]:
        set_reachable(postgres, is_reachable)
        assert server.http.post("/experiments/trial/decisions").status_code == status
        assert server.http.get("/health").status_code == status
    assert server.http.get("/experiments/trial").json()["decisions"] == 2
    password = postgres.split(":")[2].partition("@")[0]
    assert "failed" in server.log() and password not in server.announcement + server.log()
