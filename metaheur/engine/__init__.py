"""The one engine. `loop` shows a whole run; `state` does its bookkeeping."""
