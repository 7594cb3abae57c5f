"""Print, as JSON, the path of every writable property of the native types named, from cfn-lint's schemas."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from cfnlint.schema import PROVIDER_SCHEMA_MANAGER


def paths(schema: dict[str, Any], node: dict[str, Any], at: str) -> Iterator[str]:
    if "$ref" in node:
        node = schema["definitions"][node["$ref"].split("/")[-1]]
    if "items" in node:
        yield from paths(schema, node["items"], at)
    for name, child in node.get("properties", {}).items():
        if f"/properties/{at}{name}" not in schema.get("readOnlyProperties", []):
            yield at + name
            yield from paths(schema, child, f"{at}{name}.")


def properties(type_name: str) -> list[str]:
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", type_name).schema
    return list(paths(schema, schema, ""))


json.dump({name: properties(name) for name in sys.argv[1:]}, sys.stdout)
