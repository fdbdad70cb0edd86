"""An agent's turn, as the hook is told of it."""

from depone import hook as hook_program
from depone.guard.workspace import Workspace
from depone.hook import clients, turn
from depone.hook.sessions import Session
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.turns.collect import jobs
from depone.turns.commands import stopping
from depone.turns.models import StopRequest


class Agent:
    """Tells the hook of a session's events, in this process."""

    def __init__(self, project, id="s"):
        self.project = project
        self.workspace = Workspace.around(str(project.root))
        self.session = Session(self.workspace, id)

    def _event(self, **payload):
        event = clients.Event("claude", clients.TOOL_CALL)
        event.read({"cwd": str(self.project.root), "session_id": self.session.id, **payload})
        return event

    def prompt(self, text="Go on"):
        turn.on_prompt(self._event(hook_event_name="UserPromptSubmit", prompt=text), self.workspace)
        return self

    def call(self, tool, **arguments):
        hook_program._answer_tool_call(self._event(tool_name=tool, tool_input=arguments), self.workspace)
        return self

    def edit(self, path, text="edited"):
        self.call("Write", file_path=path).project.write({path: text})
        return self

    def git(self, *words):
        self.call("Bash", command=f"git {' '.join(words)}").project.git(*words)
        return self

    def job(self):
        if not self.session.may_have_written():
            return None
        repo = Repository.find(self.project.root)
        return stopping.job_of(repo, self.session, record.opened(repo), worktree.snapshot(repo))

    def checked(self):
        """The paths of the change that the stop hook would check."""
        job = self.job()
        return trees.changed_paths(Repository.find(self.project.root), job.base, job.tree) if job else []

    def stop(self):
        """What the agent and its user are told. The check runs in this process, so that the hook finds it done."""
        job = self.job()
        if job:
            jobs.want(self.session, job)
            stopping.work(self.project.root, self.session.id)
        answer = stopping.on_stop(self.project.root, StopRequest(session=self.session.id))
        return "\n".join(answer.to_agent), "\n".join(answer.to_user)
