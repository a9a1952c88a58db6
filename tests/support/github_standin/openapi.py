"""Checks each REST answer of the stand-in against GitHub's official OpenAPI description."""

import functools
import json

import jsonschema
import msgspec

from tests.support.tools import package


@functools.cache
def description():
    """With each part left as bytes until it is wanted, since the whole is 13 MB."""

    class Components(msgspec.Struct):
        schemas: dict[str, msgspec.Raw]

    class Description(msgspec.Struct):
        paths: dict[str, msgspec.Raw]
        components: Components

    path = package("@octokit/openapi") / "generated" / "api.github.com.json"
    return msgspec.json.decode(path.read_bytes(), type=Description)


def component(name):
    return msgspec.json.decode(description().components.schemas[name])


def rest_faults(method, template, status, body):
    """How an answer departs from the description. It may leave fields out, and add none."""
    return [error.message for error in _validator(method, template, status).iter_errors(body)]


def check_rest(github):
    """Gives the list that every departure is added to."""
    faults, checked = [], set()
    description()

    def observe(exchange, reply):
        if reply.status < 300 and (key := json.dumps(reply.body)) not in checked:
            checked.add(key)
            body = reply.body[:3] if isinstance(reply.body, list) else reply.body
            found = rest_faults(exchange.method, exchange.template, reply.status, body)
            faults.extend(f"{exchange.template}: {fault}" for fault in found)

    github.observe = observe
    return faults


@functools.cache
def _validator(method, template, status):
    operation = msgspec.json.decode(description().paths[template])[method.lower()]
    described = operation["responses"][str(status)]["content"]["application/json"]["schema"]
    return jsonschema.Draft4Validator(_closed(described))


def _closed(node):
    if "$ref" in node:
        return _closed_component(node["$ref"].rpartition("/")[2])
    if "allOf" in node:
        return _closed(node["allOf"][0])
    closed = {key: node[key] for key in ("type", "enum") if key in node}
    if "properties" in node:
        closed["properties"] = {name: _closed(each) for name, each in node["properties"].items()}
        closed["additionalProperties"] = False
    if "items" in node:
        closed["items"] = _closed(node["items"])
    if choices := node.get("oneOf") or node.get("anyOf"):
        closed["anyOf"] = [_closed(choice) for choice in choices]
    return {"anyOf": [{"type": "null"}, closed]} if node.get("nullable") else closed


@functools.cache
def _closed_component(name):
    return _closed(component(name))
