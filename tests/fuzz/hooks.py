"""Loaded by schemathesis: put real ids and files into most requests, to get them past 404s."""

import json
import os
import zlib

import schemathesis

SEEDS = json.loads(os.environ["FUZZ_SEEDS"])
REAL, SPARE = SEEDS["real"], SEEDS["spare"]


@schemathesis.hook
def before_call(context, case, kwargs):
    luck = zlib.crc32(repr((case.path_parameters, case.query, case.body)).encode())
    if case.path.endswith("/events"):
        # The stream of a job that the run itself has queued would never end.
        case.path_parameters["job_id"] = REAL["job_id"][luck % len(REAL["job_id"])]
    elif case.path.endswith("/revoke"):
        case.path_parameters["token_id"] = SPARE["token_id"]
    elif case.meta.phase.name == "stateful":
        return  # This phase follows its own ids.
    elif case.operation.method == "delete":
        case.path_parameters |= {name: SPARE[name] for name in case.path_parameters}
    elif luck % 4:
        _use_real_values(case, luck // 4)


def _use_real_values(case, luck):
    for name in case.path_parameters:
        case.path_parameters[name] = REAL[name][luck % len(REAL[name])]
    if isinstance(case.body, dict) and case.meta.generation.mode.is_positive:
        case.body |= {name: value for name, value in SEEDS["body"].items() if name in case.body}
