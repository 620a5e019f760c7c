"""Keeps schemathesis from having random text run as a shell command."""

import schemathesis


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, object]) -> None:
    if isinstance(case.body, dict) and isinstance(case.body.get("checks"), list):
        case.body["checks"] = ["true" if isinstance(check, str) else check for check in case.body["checks"]]
