"""The Dockerfile and the compose file, as far as they can be checked with no Docker engine."""

import json
import os
import re
import subprocess
import tomllib

import pytest
from django.core.management import get_commands, load_command_class

from howhard.jobs.models import Queue
from tests.support.needs import ROOT, program

pytestmark = pytest.mark.database_free
SECRETS = {"POSTGRES_PASSWORD": "one", "S3_PASSWORD": "two", "HOWHARD_SECRET_KEY": "three"}
READ_BY_BOTO = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def compose_config(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(**SECRETS)
    assert not done.stderr
    return json.loads(done.stdout)["services"]


@pytest.fixture
def ours(services):
    return [service for service in services.values() if service["image"] == "howhard"]


def test_every_command_is_real_and_every_queue_has_a_worker(ours):
    commands = [service["command"] for service in ours] + [json.loads(re.search("^CMD (.*)", DOCKERFILE, re.M)[1])]
    for name, *arguments in commands:
        load_command_class(get_commands()[name], name).create_parser("howhard", name).parse_args(arguments)
    assert {command[1] for command in commands if command[0] == "worker"} == set(Queue.values) - {
        "clicks"
    }  # quick starts it


def test_every_variable_is_read_and_documented(ours):
    source = "".join(path.read_text() for path in (ROOT / "howhard").rglob("*.py"))
    manual = (ROOT / "docs" / "deployment.md").read_text()
    given = {name for service in ours for name in service["environment"]}
    for name in given.union(re.findall(r"HOWHARD_\w+", DOCKERFILE)):
        assert f'"{name}"' in source or name in READ_BY_BOTO
        assert f"`{name}`" in manual


def test_the_processes_share_the_three_servers_and_no_folder(services, ours):
    (variables,) = {json.dumps(service["environment"]) for service in ours}
    assert set(re.findall(r"[/@](\w+):\d+", variables)) == {"postgres", "redis", "s3"} <= services.keys()
    assert services["s3"]["environment"].items() <= json.loads(variables).items()
    assert f":{services['postgres']['environment']['POSTGRES_PASSWORD']}@" in variables
    assert not any(service.get("volumes") for service in ours)


def test_there_is_no_default_password():
    for name in SECRETS:
        done = compose_config(**SECRETS | {name: ""})
        assert done.returncode and name in done.stderr


def test_the_image_gets_all_that_the_package_is_built_from_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    needed = {"pyproject.toml", project["project"]["readme"], *wheel["packages"], *wheel["force-include"]}
    assert "*" in rules and {rule[1:] for rule in rules if rule.startswith("!")} == needed
