"""Scheduled jobs: the built-in dates, `every`, the alert, `-C` and `--quiet`."""

import datetime
import os
import re
import subprocess
import time

import pytest
from support.harness import BIN, REPOSITORY

DAY = 86400
GOOD_NIGHT = "printf 'id,email\\n%s,a@example.com\\n' $$ > out/customers-$today.csv"
EMPTY_NIGHT = "echo id,email > out/customers-$today.csv"


class Cron:
    """Runs the recipe's two lines as cron does. Only a second stands for its day."""

    def __init__(self, project):
        self.project = project
        recipe = (REPOSITORY / "docs/recipes.md").read_text()
        table = re.search(r"```crontab\n(.*?)```", recipe, re.S)[1]
        lines = [line for line in table.splitlines() if line[0].isdigit()]
        self.job, self.alert = (line.split(None, 5)[5] for line in lines)
        project.example("nightly-export").rename(project.root / "contracts/nightly-export.yaml")
        project.sh(
            f"mkdir out ~/.local/bin; ln -s {BIN}/outcome-gate ~/.local/bin; ln -s $PWD ~/shop"
        )

    def run(self, line):
        """Its exit status, and the mail that cron would send."""
        env = {"HOME": str(self.project.home), "LOGNAME": "me", "PATH": "/usr/bin:/bin"}
        done = subprocess.run(
            ["/bin/sh", "-c", line],
            cwd=self.project.home,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    def night(self, script):
        self.project.write("export.sh", f"#!/bin/sh\n{script}\n").chmod(0o755)
        return self.run(self.job)


def test_four_nights_under_cron(project):
    cron = Cron(project)
    assert (cron.night(GOOD_NIGHT), cron.run(cron.alert)) == ((0, ""), (0, ""))

    status, mail = cron.night(EMPTY_NIGHT)
    assert (status, "seen: 0 rows" in mail) == (1, True)
    status, mail = cron.run(cron.alert)
    assert (status, "nightly-export" in mail) == (1, True)
    _, story = cron.run("PATH=~/.local/bin; " + re.search("outcome-gate receipts.*", mail)[0])
    assert "seen: 0 rows" in story
    assert (cron.night(GOOD_NIGHT), cron.run(cron.alert)) == ((0, ""), (0, ""))

    for crash in (f"{GOOD_NIGHT}; exit 3", "kill -9 $$"):
        assert cron.night(crash)[0] != 0
        status, mail = cron.run(cron.alert)
        assert (status != 0, "nightly-export" in mail) == (True, True)
    assert (cron.night(GOOD_NIGHT), cron.run(cron.alert)) == ((0, ""), (0, ""))

    project.sh("sed -i 's/^every: .*/every: 1s/' contracts/nightly-export.yaml")
    time.sleep(1.1)
    status, mail = cron.run(cron.alert)
    assert (status, mail.startswith("Overdue: nightly-export")) == (1, True)


def job(project, age=None):
    contract = project.artifact("{file: a}", "every: 1d")
    if age:
        os.utime(contract, (time.time() - age,) * 2)


def succeed(project, **more):
    assert project.cli("run", "report", "--", "sh", "-c", "date +%N > a", **more).returncode == 0


def overdue(project, *flags):
    return [late["contract"] for late in project.json("status", *flags)["overdue"]]


@pytest.mark.quick
def test_a_job_that_never_ran_is_overdue_once_its_time_has_passed(project):
    job(project, age=2 * DAY)
    done = project.cli("status")
    assert (done.returncode, "It has never been verified" in done.stdout) == (1, True)
    job(project)  # An edit does not put the alarm off,
    project.contract("artifacts: [")  # and nor does a mistake.
    assert overdue(project) == ["report"]
    job(project)
    succeed(project)
    assert project.cli("status").returncode == 0


def test_a_new_job_is_not_yet_overdue(project):
    job(project, age=DAY / 2)
    assert (project.cli("status").returncode, project.json("report")["overdue"]) == (0, [])


def test_every_form_of_the_report_starts_with_it(project):
    job(project, age=2 * DAY)
    assert project.cli("report").stdout.startswith("Overdue: report was due by")
    assert project.cli("report", "--markdown").stdout.startswith("> **Overdue: report")
    assert re.search(
        '<main>\n<p class="alarm">Overdue', project.cli("report", "--html", "-").stdout
    )
    assert str(project.root) not in project.cli("report", "--json").stdout
    project.cwd = project.home
    assert overdue(project) == overdue(project, "--all") == ["report"]


def test_a_verified_run_counts_after_an_archive_from_a_hook_and_from_another_state_folder(project):
    job(project, age=2 * DAY)
    project.prompt()
    project.write("a", "x")
    assert project.verdict() == "verified"
    assert project.cli("receipts", "--archive", "old.jsonl").returncode == 0
    assert overdue(project) == []
    project.sh("rm -r ~/.local/state/outcome-gate/jobs")
    assert overdue(project) == ["report"]
    succeed(project, env={"XDG_STATE_HOME": str(project.home / "other")})
    assert overdue(project) == []


def test_a_failed_run_alarms_until_a_later_one_is_verified_or_it_is_waived(project):
    project.artifact("{file: 'a${day}'}", "params: {day: ''}")
    project.contract("artifacts: {it: {command: 'true'}}", "other")
    project.cli("run", "report", "--param", "day=1", "--", "true")
    project.cli("run", "other", "--", "true")
    assert project.cli("status").returncode == 1
    succeed(project)
    assert project.cli("status").returncode == 0
    project.cli("run", "report", "--", "sh", "-c", "date +%N > a; false")
    project.cli("run", "report", "--", "true")
    (failed,) = [row for row in project.json("status")["runs"] if row["status"] == "failed"]
    assert project.person("waive", failed["run_id"]).returncode == 0
    assert project.cli("status").returncode == 0


@pytest.mark.parametrize("hours", [14, -12])
def test_the_dates_are_local_and_those_of_the_start(project, hours):
    project.artifact("{file: '${today}.txt', contains: '${day}'}", "params: {day: '${yesterday}'}")
    zone = datetime.timezone(datetime.timedelta(hours=hours))
    started = project.cli("start", "report", env={"TZ": f"XXX{-hours}"}).stdout.strip()
    today = datetime.datetime.fromisoformat(project.last["run_started_at"]).astimezone(zone).date()
    project.write(f"{today}.txt", str(today - datetime.timedelta(days=1)))
    assert project.cli("verify", started, env={"TZ": f"XXX{hours}"}).returncode == 0


def test_todays_file_has_a_baseline_and_a_param_wins(project):
    project.artifact("{file: '${today}'}")
    project.sh("date > $(date +%F)")
    assert f"{datetime.date.today()} has new content" in project.prompt().context
    project.sh("touch $(date +%F)")
    assert project.verdict() == "uncertain same_bytes"
    project.artifact("{file: '${today}'}", "params: {today: mine}")
    assert project.cli("run", "report", "--", "sh", "-c", "date > mine").returncode == 0


def test_another_folder(project):
    project.artifact("{file: where}")
    project.cwd = project.home
    script = 'printenv PWD > where; echo "$1"'
    done = project.cli(
        f"-C{project.root}", "run", "-q", "report", "--", "sh", "-c", script, "", "--"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "--\n", "")
    assert (project.root / "where").read_text() == f"{project.root}\n"
    assert project.json("-C", "../project", "report")["verified"] == 1
    done = project.cli("-C", "nowhere", "status")
    assert (done.returncode, "-C nowhere: No such file" in done.stderr) == (2, True)


def test_to_verify_an_old_run_again_is_no_new_run(project):
    project.artifact("{file: a}", "every: 1s")
    succeed(project)
    time.sleep(1.1)
    assert project.cli("verify", project.last["run_id"]).returncode == 0
    assert overdue(project) == ["report"]


def test_a_run_that_could_not_start_alarms_until_one_does(project):
    project.artifact("{file: a, uniqe: id}")
    assert project.cli("run", "report", "--", "true").returncode == 2
    done = project.cli("status", "--quiet")
    assert (done.returncode, "could not start: contracts/report.yaml:3" in done.stdout) == (1, True)
    project.artifact("{file: a}")
    succeed(project)
    assert project.cli("status").returncode == 0
