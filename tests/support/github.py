"""A local fake of GitHub: a bare remote, a runner for the nightly workflow's shell steps, Pages and issues."""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml

from forecast.cli.starter import WORKFLOW_PATH
from tests.support.nightly import read_files, run_command, run_git, set_clock

FEED_KEY = "s3cr3t-k3y-0f-the-paid-feed"
SHELL_FAKES = r"""
pip() { :; }
forecast() { printf '%s\0' "$@" > "$ARGUMENTS"; cat "$COMMAND_OUTPUT"; }
gh() {
  case "$*" in
    "issue create"*) echo "$4" >> "$ISSUES" ;;
    *"--json title"*) cat "$ISSUES" ;;
    *"--json number"*) grep --line-number --line-regexp "$TITLE" "$ISSUES" | cut -d: -f1 ;;
  esac
}
"""


class FakeGitHub:
    def __init__(self, root, monkeypatch):
        self.root, self.monkeypatch = root, monkeypatch
        self.remote, self.clone, self.pages = root / "remote.git", root / "clone", root / "pages"
        self.summary, self.issues, self.deployed_commits = root / "summary.md", root / "issues.txt", []
        self.issues.touch()
        self._run_count = 0
        run_git("init", "--bare", "--initial-branch=main", self.remote)
        run_git("clone", self.remote, self.clone)

    def push_edit(self, name, text):
        """Append `text` to a file in the publisher's clone, and push."""
        if run_git("ls-remote", self.remote):
            run_git("pull", directory=self.clone)
        with (self.clone / name).open("a") as file:
            file.write(text)
        run_git("add", "--all", directory=self.clone)
        run_git("commit", "--message", f"Edit {name}", directory=self.clone)
        run_git("push", "--set-upstream", "origin", "HEAD:main", directory=self.clone)

    def read_records(self):
        run_git("pull", directory=self.clone)
        return read_files(self.clone / "history")

    def list_issues(self):
        return self.issues.read_text().splitlines()

    def run_workflow(
        self, day, *, event="schedule", preview=False, accept=False, after_forecast=lambda: None
    ):
        """Run the workflow in a fresh clone. Return the exit status of the first step that fails, or 0."""
        self.monkeypatch.chdir(self.root)
        shutil.rmtree(runner := self.root / "runner", ignore_errors=True)
        run_git("clone", "--depth=1", self.remote.as_uri(), runner)
        self.monkeypatch.chdir(runner)
        self._run_count += 1
        workflow = yaml.safe_load(Path(WORKFLOW_PATH).read_text())
        expressions = {
            "steps.pages.outputs.base_url": "" if preview else "https://example.org/forecast",
            "inputs.accept && '--accept' || '--no-accept'": "--accept" if accept else "--no-accept",
            "secrets.FEED_KEY": FEED_KEY,
            "!inputs.preview": not preview,
            "!inputs.preview && github.event_name != 'push'": not preview and event != "push",
        }
        status, outputs = self._run_job(workflow, "forecast", expressions, day, after_forecast)
        if preview:
            return status
        if not status:
            self._deploy_site(re.search(r"^commit=(.*)", outputs, re.MULTILINE)[1])
        stale = re.search(r"series<<END\n(.*?)\n?END", outputs, re.DOTALL)
        expressions = {
            "needs.deploy.result != 'success'": status,
            "needs.forecast.outputs.stale": stale and stale[1],
        }
        assert self._run_job(workflow, "report", expressions, day)[0] == 0
        return status

    def _deploy_site(self, commit):
        """Like Pages, require a pushed commit, and keep the old site if that commit was deployed before."""
        run_git("cat-file", "commit", commit, directory=self.remote)
        if commit not in self.deployed_commits:
            shutil.rmtree(self.pages, ignore_errors=True)
            shutil.copytree("_site", self.pages)
        self.deployed_commits.append(commit)

    def _run_job(self, workflow, name, expressions, day, after_forecast=lambda: None):
        """Run a job's shell steps, and return their exit status and the text of GITHUB_OUTPUT."""

        def evaluate_expression(text):
            match = re.fullmatch(r"\$\{\{ (.*) \}\}", text)
            if match and match[1].startswith(("secrets.", "github.")):
                return expressions.get(match[1], "")
            return expressions[match[1]] if match and "${{" not in match[1] else text

        job = workflow["jobs"][name]
        paths = {
            key: self.root / key for key in ("GITHUB_ENV", "GITHUB_OUTPUT", "ARGUMENTS", "COMMAND_OUTPUT")
        }
        for path in paths.values():
            path.write_text("")
        runner_variables = paths | {
            "FORECAST_CACHE": os.environ["FORECAST_CACHE"],
            "GITHUB_ACTIONS": "true",
            "GITHUB_RUN_ID": self._run_count,
            "GITHUB_RUN_ATTEMPT": 1,
            "GITHUB_STEP_SUMMARY": self.summary,
            "ISSUES": self.issues,
        }
        for step in job["steps"]:
            if "run" in step and evaluate_expression(step.get("if", "always")):
                declared = workflow["env"] | job["env"] | step.get("env", {})
                variables = {
                    key: evaluate_expression(text) for key, text in declared.items()
                } | runner_variables
                variables |= dict(line.split("=", 1) for line in paths["GITHUB_ENV"].read_text().splitlines())
                if status := self._run_step(step["run"], variables, day):
                    return status, ""
                if step["run"].startswith("forecast run"):
                    after_forecast()
        return 0, paths["GITHUB_OUTPUT"].read_text()

    def _run_step(self, script, variables, day):
        """Run `script` in bash. A `forecast` command runs in this process, where the clock can be set.

        So such a script runs twice: first to expand the arguments, then with the command's output.
        """
        with self.monkeypatch.context() as patch, set_clock(day):
            for name, value in variables.items():
                patch.setenv(name, str(value))
            shell = ["bash", "-eu", "-c", SHELL_FAKES + script]
            if re.search(r"\bforecast (run|history)", script):
                subprocess.run(
                    shell, env=os.environ | {"GITHUB_OUTPUT": os.devnull}, capture_output=True, check=True
                )
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    if status := run_command(*variables["ARGUMENTS"].read_text().split("\0")[:-1]):
                        return status
                variables["COMMAND_OUTPUT"].write_text(output.getvalue())
            return subprocess.run(shell).returncode
