package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeregisteredDefinitionKeepsItsServiceGoing(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 1, false)
	a.service("web", 1)
	a.ok(a.ecs.DeregisterTaskDefinition(t.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:1")}))
	described := must(a.ecs.DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: a.describeService("web").TaskDefinition}))
	assert.EqualValues(t, "INACTIVE", described.TaskDefinition.Status)
	a.refused(errorOf(a.ecs.RunTask(t.Context(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("web:1")})), "ClientException", "inactive")
	require.NoError(t, a.update("web", forced("pool")))
	a.settle()
	assert.True(t, a.steady("web"))
}

func TestDefaultTemplateVersionCannotBeDeleted(t *testing.T) {
	a := newAccount(t)
	a.template("pool", "")
	ctx, name := t.Context(), new("pool")
	a.ok(a.ec2.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateName: name, LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new("ami-next")},
	}))
	first := &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateName: name, Versions: []string{"1"}}
	a.refused(errorOf(a.ec2.DeleteLaunchTemplateVersions(ctx, first)), "InvalidParameterValue", "default version")
	a.ok(a.ec2.ModifyLaunchTemplate(ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateName: name, DefaultVersion: new("2")}))
	a.ok(a.ec2.DeleteLaunchTemplateVersions(ctx, first))
	template := must(a.ec2.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{"pool"}})).LaunchTemplates[0]
	assert.EqualValues(t, 2, *template.DefaultVersionNumber)
	a.refused(errorOf(a.ec2.DeleteLaunchTemplateVersions(ctx, first)), "InvalidLaunchTemplateId.VersionNotFound", "version 1")
}

func TestFindingGroupsByTagAndByInstance(t *testing.T) {
	a := newAccount(t)
	a.group("plain", 1)
	a.pool("pool", 1, false)
	groups := must(a.as.DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []astypes.Filter{{Name: new("tag-key"), Values: []string{"AmazonECSManaged"}}}, IncludeInstances: new(false),
	})).AutoScalingGroups
	require.Len(t, groups, 1)
	assert.Equal(t, "pool", *groups[0].AutoScalingGroupName)
	assert.Empty(t, groups[0].Instances)

	members := must(a.as.DescribeAutoScalingInstances(t.Context(), &autoscaling.DescribeAutoScalingInstancesInput{
		InstanceIds: []string{a.Hosts("plain")[0].InstanceID, "i-gone"},
	})).AutoScalingInstances
	require.Len(t, members, 1)
	assert.Equal(t, "plain", *members[0].AutoScalingGroupName)
}

func TestPuttingAHookKeepsWhatItLeavesOut(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 0)
	put := func(in autoscaling.PutLifecycleHookInput) error {
		in.AutoScalingGroupName, in.LifecycleHookName = new("pool"), new("logs")
		return errorOf(a.as.PutLifecycleHook(t.Context(), &in))
	}
	require.NoError(t, put(autoscaling.PutLifecycleHookInput{LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"), HeartbeatTimeout: new(int32(60))}))
	require.NoError(t, put(autoscaling.PutLifecycleHookInput{DefaultResult: new("CONTINUE")}))
	a.refused(put(autoscaling.PutLifecycleHookInput{HeartbeatTimeout: new(int32(29))}), validation, "between 30 and 7200")
	hook := must(a.as.DescribeLifecycleHooks(t.Context(), &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: new("pool")})).LifecycleHooks[0]
	assert.Equal(t, []any{int32(60), "CONTINUE"}, []any{*hook.HeartbeatTimeout, *hook.DefaultResult})
}

func TestRevisionInABucket(t *testing.T) {
	b := newBlueGreen(newAccount(t), 1, nil)
	ctx, app, group := t.Context(), new("app"), new("web")
	b.StoreRevision("bucket", "appspec.json", appSpecToNew)
	b.ok(b.client.UpdateDeploymentGroup(ctx, &codedeploy.UpdateDeploymentGroupInput{
		ApplicationName: app, CurrentDeploymentGroupName: group, BlueGreenDeploymentConfiguration: &cdtypes.BlueGreenDeploymentConfiguration{},
	}))
	id := must(b.client.CreateDeployment(ctx, &codedeploy.CreateDeploymentInput{
		ApplicationName: app, DeploymentGroupName: group, Description: new("by the pipeline"),
		Revision: &cdtypes.RevisionLocation{RevisionType: "S3", S3Location: &cdtypes.S3Location{Bucket: new("bucket"), Key: new("appspec.json")}},
	})).DeploymentId
	b.pass(10 * time.Minute)
	info := must(b.client.BatchGetDeployments(ctx, &codedeploy.BatchGetDeploymentsInput{DeploymentIds: []string{*id}})).DeploymentsInfo[0]
	assert.Equal(t, []any{cdtypes.DeploymentStatusSucceeded, "by the pipeline"}, []any{info.Status, *info.Description})

	b.ok(b.client.DeleteDeploymentGroup(ctx, &codedeploy.DeleteDeploymentGroupInput{ApplicationName: app, DeploymentGroupName: group}))
	b.refused(errorOf(b.deploy(appSpecToNew)), "DeploymentGroupDoesNotExistException", "web")
	b.ok(b.client.DeleteApplication(ctx, &codedeploy.DeleteApplicationInput{ApplicationName: app}))
	b.refused(errorOf(b.deploy(appSpecToNew)), "ApplicationDoesNotExistException", "app")
}
