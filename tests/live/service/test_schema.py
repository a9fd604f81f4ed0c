import subprocess
import sys

from live.helpers import ADMIN, TOKENS

import regretless as rl

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection,ignored_auth"
)


def test_schemathesis_finds_no_fault(serve, sqlite, tmp_path):
    experiment = rl.Experiment.create(sqlite, "headline", ["a", "b"], max_arms=9, reward_window=0.1)
    server = serve(sqlite, **TOKENS)
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
    command += ["run", f"{server.url}/openapi.json", "--checks", CHECKS]
    command += ["--header", f"Authorization: Bearer {ADMIN}", "--phases", "examples,fuzzing"]
    command += ["--max-examples", "15", "--generation-deterministic"]
    command += ["--suppress-health-check", "all", "--request-timeout", "120"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in server.log()
    assert experiment.report().decisions  # so it got past the front door
