"""Uses a simulated account through boto3, once for each wire protocol. Exits non-zero on a wrong answer."""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from unittest import mock

import boto3
from botocore.exceptions import ClientError
from botocore.model import ServiceModel

AWKWARD = 'a <b> & "c" = d+e%20 é'


def expect(got: object, want: object) -> None:
    if got != want:
        raise SystemExit(f"got {got!r}, want {want!r}")


def expect_error(code: str, call: Callable[..., Any], **parameters: object) -> None:
    try:
        call(**parameters)
    except ClientError as error:
        expect(error.response["Error"]["Code"], code)
        expect(bool(error.response["Error"]["Message"]), True)
    else:
        raise SystemExit(f"got no error, want {code}")


def use_ecs() -> None:
    ecs = boto3.client("ecs")
    expect(ecs.list_clusters()["clusterArns"], [])
    tags = [{"key": "team", "value": "web"}]
    ecs.create_cluster(clusterName="main", tags=tags)
    cluster = ecs.describe_clusters(clusters=["main"], include=["TAGS"])["clusters"][0]
    expect((cluster["status"], cluster["tags"]), ("ACTIVE", tags))
    expect_error("ClusterNotFoundException", ecs.list_services, cluster="other")

    container = {"name": "web", "image": "web", "memory": 128}
    ecs.register_task_definition(family="web", containerDefinitions=[container])
    ecs.create_service(
        cluster="main",
        serviceName="web",
        taskDefinition="web",
        desiredCount=0,
        volumeConfigurations=[],
    )
    described = ecs.describe_services(cluster="main", services=["web"])
    service = described["services"][0]
    for counted in (service, service["deployments"][0]):
        counts = [counted[n] for n in ("desiredCount", "runningCount", "pendingCount")]
        expect(counts, [0, 0, 0])
    expect((service["enableExecuteCommand"], described["failures"]), (False, []))
    expect(ecs.describe_services(cluster="main", services=["other"])["services"], [])
    ecs.get_waiter("services_stable").wait(
        cluster="main", services=["web"], WaiterConfig={"MaxAttempts": 1}
    )
    cluster = ecs.describe_clusters(clusters=["main"])["clusters"][0]
    expect((cluster["registeredContainerInstancesCount"], cluster["tags"]), (0, []))
    listed = ecs.list_tags_for_resource(resourceArn=cluster["clusterArn"])
    expect(listed["tags"], tags)


def use_application_auto_scaling() -> None:
    scaling = boto3.client("application-autoscaling")
    target = {
        "ServiceNamespace": "ecs",
        "ResourceId": "service/main/web",
        "ScalableDimension": "ecs:service:DesiredCount",
    }
    expect_error(
        "ObjectNotFoundException", scaling.deregister_scalable_target, **target
    )
    scaling.register_scalable_target(MinCapacity=0, MaxCapacity=2, **target)
    start = datetime.fromisoformat("2099-01-02T03:04:05+00:00")
    scaling.put_scheduled_action(
        ScheduledActionName="night",
        Schedule="rate(1 day)",
        StartTime=start,
        ScalableTargetAction={"MaxCapacity": 0},
        **target,
    )
    actions = scaling.describe_scheduled_actions(**target)["ScheduledActions"]
    expect(actions[0]["StartTime"], start)


def use_dynamodb() -> None:
    table = boto3.resource("dynamodb").Table("ecs-capacity-ledger")
    item = {"pk": "a", "sk": "b", "rev": 1, "nested": {"list": [AWKWARD, None, b"\0"]}}
    put = {"Item": item, "ConditionExpression": "attribute_not_exists(pk)"}
    table.put_item(**put)
    expect_error("ConditionalCheckFailedException", table.put_item, **put)
    got = table.get_item(Key={"pk": "a", "sk": "b"}, ConsistentRead=True)
    expect(got["Item"], item)
    found = table.query(
        KeyConditionExpression="pk = :pk", ExpressionAttributeValues={":pk": "other"}
    )
    expect((found["Count"], found["Items"]), (0, []))


def use_ec2() -> None:
    ec2 = boto3.client("ec2")
    data = {"ImageId": "ami-1", "InstanceType": "m5.large"}
    ec2.create_launch_template(LaunchTemplateName="hosts", LaunchTemplateData=data)
    describe = ec2.describe_launch_template_versions
    versions = describe(LaunchTemplateName="hosts", Versions=["$Latest"])
    got = versions["LaunchTemplateVersions"][0]
    expect((got["VersionNumber"], got["LaunchTemplateData"]["ImageId"]), (1, "ami-1"))
    templates = ec2.describe_launch_templates(DryRun=False)["LaunchTemplates"]
    expect([t["LaunchTemplateName"] for t in templates], ["hosts"])
    expect_error("NotModelled", ec2.describe_vpcs)


def use_auto_scaling() -> None:
    autoscaling = boto3.client("autoscaling")
    expect(autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"], [])
    group = {
        "AutoScalingGroupName": "hosts",
        "LaunchTemplate": {"LaunchTemplateName": "hosts", "Version": "1"},
        "MinSize": 0,
        "MaxSize": 2,
        "VPCZoneIdentifier": "subnet-a",
        "Tags": [{"Key": "note", "Value": AWKWARD, "PropagateAtLaunch": True}],
    }
    autoscaling.create_auto_scaling_group(**group)
    expect_error("AlreadyExists", autoscaling.create_auto_scaling_group, **group)
    got = autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"][0]
    expect((got["MaxSize"], got["Instances"]), (2, []))
    expect(got["Tags"][0]["Value"], AWKWARD)
    huge = {"AutoScalingGroupName": "hosts", "MinSize": 2 * 10**9, "MaxSize": 2 * 10**9}
    expect_error("LimitExceeded", autoscaling.update_auto_scaling_group, **huge)


def use_cloudwatch(protocol: str, content_type: str) -> None:
    # Which protocol boto3 picks for CloudWatch depends on its version.
    with mock.patch.object(ServiceModel, "resolved_protocol", protocol, create=True):
        cloudwatch = boto3.client("cloudwatch")
        alarm = {
            "AlarmName": protocol,
            "AlarmDescription": AWKWARD,
            "Namespace": "AWS/ECS",
            "MetricName": "CPUUtilization",
            "Dimensions": [{"Name": "ClusterName", "Value": "main"}],
            "Statistic": "Average",
            "Period": 60,
            "EvaluationPeriods": 1,
            "ComparisonOperator": "LessThanThreshold",
            "Threshold": -0.5,
        }
        headers = cloudwatch.put_metric_alarm(**alarm)["ResponseMetadata"][
            "HTTPHeaders"
        ]
        expect(headers["content-type"], content_type)
        got = cloudwatch.describe_alarms(AlarmNames=[protocol])["MetricAlarms"][0]
        expect({name: got[name] for name in alarm}, alarm)
        state = {"AlarmName": "other", "StateValue": "OK", "StateReason": "test"}
        expect_error("ResourceNotFound", cloudwatch.set_alarm_state, **state)


def use_the_rest() -> None:
    expect(boto3.client("sts").get_caller_identity()["Account"], "123456789012")
    exports = boto3.client("cloudformation").list_exports()["Exports"]
    expect([(e["Name"], e["Value"]) for e in exports], [("Cluster", "main")])
    get_deployment = boto3.client("codedeploy").get_deployment
    expect_error(
        "DeploymentDoesNotExistException", get_deployment, deploymentId="d-000000000"
    )


if __name__ == "__main__":
    use_ecs()
    use_application_auto_scaling()
    use_dynamodb()
    use_ec2()
    use_auto_scaling()
    use_cloudwatch("query", "text/xml")
    use_cloudwatch("json", "application/x-amz-json-1.0")
    use_cloudwatch("smithy-rpc-v2-cbor", "application/cbor")
    use_the_rest()
