"""What the OpenAPI schema says of refusals, which the exception handlers make for every route alike."""

from typing import Any

from ninja import NinjaAPI, Schema
from ninja.openapi.schema import OpenAPISchema

ANY_ROUTE = {
    401: "The token is missing, wrong or revoked.",
    403: "You may not do this, or not now.",
    404: "There is no such thing, or it is not yours to see.",
    422: "A value or a file is faulty.",
    429: "Too many requests, or no quota is left.",
    503: "The site cannot reach its storage. Try again shortly.",
}
WITH_A_BODY = {
    400: "The body cannot be read.",
    409: "This conflicts with what is there already.",
    413: "The upload is too large.",
}
A_FILE = {
    "responses": {
        200: {
            "description": "The file, as it was stored.",
            "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
        }
    }
}


class Refusal(Schema):
    """`problems` lists each fault of a file. `candidates` are the columns that could be its score."""

    detail: str
    problems: list[str] = []
    candidates: list[str] = []


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"]["Refusal"] = Refusal.model_json_schema()
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
        for operations in schema["paths"].values():
            for operation in operations.values():
                refusals = ANY_ROUTE | (WITH_A_BODY if "requestBody" in operation else {})
                for status, meaning in sorted(refusals.items()):
                    operation["responses"][status] = {"description": meaning, "content": content}
        return schema
