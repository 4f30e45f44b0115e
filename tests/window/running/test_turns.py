"""A lease that stands in for Anki's worker takes turns with Anki as one on that worker does."""

import select
from contextlib import contextmanager

import bridge

from support.channel import ask, channel_to
from support.program import wait_for
from support.window import MARKS

pytestmark = MARKS


@contextmanager
def standing_in(window):
    """Asks again until Anki is at rest."""
    with channel_to(window.collection) as channel:

        def is_standing_in():
            ask(channel, bridge.LEASE)
            if window.run("import cardwright; cardwright.lifecycle.worker._stand_in.locked()"):
                return True
            return channel.send(bridge.RELEASE)

        wait_for(is_standing_in)
        yield channel


def is_answered_soon(channel):
    return bool(select.select([channel.socket], [], [], 0.5)[0])


def test_a_task_of_ankis_waits_for_the_lease(window):
    with standing_in(window) as channel:
        window.run("ran = []; mw.taskman.run_in_background(lambda: ran.append(True)); None")
        assert not is_answered_soon(channel)
        assert window.run("ran") == []
    window.until("ran")


def test_the_lease_waits_for_a_task_of_ankis(window):
    with standing_in(window) as channel:
        channel.send(bridge.RELEASE)
        window.run("""
            import threading
            finish = threading.Event()
            mw.taskman.run_in_background(finish.wait); None
        """)
        channel.send(bridge.LEASE)
        was_granted = is_answered_soon(channel)
        window.run("finish.set()")
        assert not was_granted
        assert channel.receive()[0] == bridge.DONE


def test_the_lease_waits_for_work_on_the_main_thread(window, tmp_path):
    begun, finish = tmp_path / "begun", tmp_path / "finish"
    with standing_in(window) as channel:
        channel.send(bridge.RELEASE)
        work = """
            import os, time

            def work():
                open(begun, "w").close()
                while not os.path.exists(finish):
                    time.sleep(0.01)

            QTimer.singleShot(0, work)
        """
        window.run(work, begun=str(begun), finish=str(finish))
        wait_for(begun.exists)
        channel.send(bridge.LEASE)
        was_granted = is_answered_soon(channel)
        finish.touch()
        assert not was_granted
        assert channel.receive()[0] == bridge.DONE
