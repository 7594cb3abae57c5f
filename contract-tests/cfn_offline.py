"""Run the CloudFormation CLI with its STS calls sent to AWS_ENDPOINT_URL.

`cfn test` builds the address of STS itself, whatever the environment says.
"""

import os

from rpdk.core import boto_helpers, cli


def endpoint(_service: str, _region: str) -> str:
    return os.environ["AWS_ENDPOINT_URL"]


if __name__ == "__main__":
    if not hasattr(boto_helpers, "get_service_endpoint"):
        raise SystemExit("this version of cloudformation-cli finds STS another way")
    boto_helpers.get_service_endpoint = endpoint
    cli.main()
