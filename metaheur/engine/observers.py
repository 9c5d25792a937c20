"""Letting plugins watch a run, without letting them end it."""

from metaheur.hooks import Observer, RunStatus
from metaheur.interfaces.attempt import inside_run
from metaheur.registry import BROKEN, registry


class Observers:
    """The observers that plugins offer for one run. A run inside another run has none."""

    def __init__(self, run: RunStatus, progress: bool) -> None:
        self._observers: dict[str, Observer] = {}
        if inside_run.get():
            return
        arguments = {"run": run, "progress": progress}
        for plugin in registry().manager.hook.metaheur_observer.get_hookimpls():
            try:
                observer = plugin.function(*(arguments[name] for name in plugin.argnames))
            except BROKEN as error:
                registry().report(plugin.plugin_name, error)
            else:
                if observer is not None:
                    self._observers[plugin.plugin_name] = observer  # type: ignore[assignment]

    def update(self) -> None:
        if self._observers:
            self._call("update")

    def close(self) -> None:
        self._call("close")
        self._observers.clear()

    def _call(self, method: str) -> None:
        for name, observer in list(self._observers.items()):
            try:
                getattr(observer, method)()
            except BROKEN as error:
                del self._observers[name]
                registry().report(name, error)
