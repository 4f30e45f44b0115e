"""Anki's own sync server, on loopback."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from support.program import environment, wait_for

USER, PASSWORD = "student", "correct horse"


@dataclass(frozen=True)
class SyncServer:
    """One account. Its methods act as Anki would on another device."""

    url: str
    process: subprocess.Popen

    def stop(self):
        self.process.kill()
        self.process.wait()

    def sign_in(self, collection):
        """Store the account in the collection's profile, where Cardwright looks for it."""
        with collection.open() as col:
            key = col.sync_login(USER, PASSWORD, self.url).hkey
        collection.set_profile(syncKey=key, customSyncUrl=self.url)

    def upload(self, collection):
        self._replace(collection, upload=True)

    def download(self, collection):
        self._replace(collection, upload=False)

    def sync(self, collection):
        """An ordinary sync, media included. No full sync may be needed."""
        with collection.open() as col:
            outcome = col.sync_collection(col.sync_login(USER, PASSWORD, self.url), True)
            assert outcome.required == outcome.NO_CHANGES
            wait_for(lambda: not col.media_sync_status().active)

    def _replace(self, collection, upload):
        with collection.open() as col:
            auth = col.sync_login(USER, PASSWORD, self.url)
            col.full_upload_or_download(auth=auth, server_usn=None, upload=upload)


@contextmanager
def run_sync_server(folder):
    folder.mkdir()
    log = folder / "log"
    settings = {"SYNC_HOST": "127.0.0.1", "SYNC_PORT": 0, "SYNC_BASE": folder}
    settings |= {"SYNC_USER1": f"{USER}:{PASSWORD}", "RUST_LOG": "anki=info"}
    with log.open("wb") as output:
        command = [sys.executable, "-m", "anki.syncserver"]
        process = subprocess.Popen(command, env=environment(settings), stdout=output, stderr=output)
    try:
        address = wait_for(lambda: re.search(r"127\.0\.0\.1:\d+(?=\D)", log.read_text()))
        yield SyncServer(f"http://{address[0]}/", process)
    finally:
        process.kill()
        process.wait()
