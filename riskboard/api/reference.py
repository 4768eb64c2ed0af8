"""The API's reference, as an ordinary page of the site, written from the OpenAPI schema."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from riskboard.api.schema import ANY_ROUTE, WITH_A_BODY

Json = dict[Any, Any]


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        schema = api.get_openapi_schema()
        named = schema["components"]["schemas"]
        routes = [
            {"method": method.upper(), "path": path, **operation, **_exchange(operation, named)}
            for path, operations in schema["paths"].items()
            for method, operation in operations.items()
        ]
        context = {
            "description": schema["info"]["description"],
            "routes": routes,
            "refusals": sorted((ANY_ROUTE | WITH_A_BODY).items()),
        }
        return render(request, "web/api.html", context)


def _exchange(operation: Json, named: Json) -> Json:
    status = min(operation["responses"])
    return {
        "options": [each for each in operation["parameters"] if each["in"] != "path"],
        "sent": list(_bodies(operation.get("requestBody", {}), named)),
        "status": status,
        "answer": list(_bodies(operation["responses"][status], named)),
    }


def _bodies(message: Json, named: Json) -> Iterator[tuple[str, str]]:
    for media_type, content in message.get("content", {}).items():
        yield media_type, _outline(content["schema"], named)


def _outline(shape: Json, named: Json, indent: str = "") -> str:
    """Much as the JSON looks, with types in place of values."""
    if "$ref" in shape:
        return _outline(named[shape["$ref"].rpartition("/")[2]], named, indent)
    if "anyOf" in shape:
        return " or ".join(_outline(each, named, indent) for each in shape["anyOf"])
    if "enum" in shape:
        return " or ".join(f'"{each}"' for each in shape["enum"])
    if "items" in shape:
        return f"[{_outline(shape['items'], named, indent)}, …]"
    if "properties" in shape:
        inner = f"{indent}  "
        lines = (
            f"{inner}{name}: {_outline(each, named, inner)}\n" for name, each in shape["properties"].items()
        )
        return f"{{\n{''.join(lines)}{indent}}}"
    return "file" if shape.get("format") == "binary" else str(shape.get("format", shape["type"]))
