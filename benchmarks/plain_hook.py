"""The hook that one would write in ten minutes: the yardstick for a schema check."""

import json
import sys
from pathlib import Path

import jsonlines
import jsonschema
import yaml

event = json.load(sys.stdin)
(artifact,) = yaml.safe_load(Path("contracts/job.yaml").read_text())["artifacts"].values()
schema = json.loads(Path(f"validators/{artifact['validator']}.json").read_text())
valid = jsonschema.Draft202012Validator(schema).is_valid(
    json.loads(Path(artifact["file"]).read_text())
)
with jsonlines.open("plain.jsonl", "a") as log:
    log.write({"task": event["task_id"], "valid": valid})
sys.exit(0 if valid else 2)
