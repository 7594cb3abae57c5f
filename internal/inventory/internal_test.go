package inventory

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/cfn/userdata"
)

func TestOnlyTheListedReadsReachAWS(t *testing.T) {
	config := aws.Config{Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), Credentials: aws.AnonymousCredentials{}}
	config.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		t.Errorf("%s was sent", r.Header.Get("X-Amz-Target"))
		return nil, context.Canceled
	})
	api := guarded(awsapi.Env{Config: config, Clock: clock.Wall{}, Log: slog.New(slog.DiscardHandler)})

	_, err := api.ECS().UpdateService(t.Context(), &ecs.UpdateServiceInput{Service: new("web")})
	assert.ErrorContains(t, err, "not one of the reads")
	_, err = api.DynamoDB().DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: new("ledger")})
	assert.ErrorContains(t, err, "not one of the reads")
	for _, action := range Permissions() {
		assert.Regexp(t, `:(Describe|List|Get|Query)`, action)
	}
}

func TestAStandInTellsTheAgentTheSame(t *testing.T) {
	for _, format := range formats {
		for _, u := range []UserData{
			{Cluster: "shop", StopTimeout: 2 * time.Minute, SpotDraining: true, Attributes: map[string]string{"tier": "web"}},
			{Unknown: "does not parse"},
			{},
		} {
			u.Digest, u.Format = "redacted-0123456789abcdef", format
			text := []byte(u.StandIn())

			agent := userdata.Read(text, nil)
			assert.Equal(t, []any{format, u.Cluster, u.Unknown == "", u.StopTimeout, u.SpotDraining, u.Attributes},
				[]any{formats[agent.Format], agent.Cluster, agent.Unknown == "", agent.StopTimeout, agent.SpotDraining, agent.Attributes}, "%s", text)
			assert.Equal(t, u, readUserData("salt", text, nil))
		}
	}
}

// The simulator fills few of the SDK's fields, and a name or a type that differs would lose a value without a sign.
func TestEveryFieldHasItsCounterpartInTheSDK(t *testing.T) {
	for _, c := range []struct {
		ours, theirs any
		// own are filled by other calls.
		own string
	}{
		{Cluster{}, ecstypes.Cluster{}, "containerInstances services tasks"},
		{Provider{}, ecstypes.CapacityProvider{}, ""},
		{Service{}, ecstypes.Service{}, "deployments.loadBalancers"},
		{TaskDefinition{}, ecstypes.TaskDefinition{}, "containerDefinitions.resourceRequirements.shared"},
		{Group{}, astypes.AutoScalingGroup{}, `warmInstances lifecycleHooks scheduledActions notifications policies
			instances.state instances.subnetId instances.launchTime instances.spot instances.ecsManaged`},
		{Hook{}, astypes.LifecycleHook{}, ""},
		{GroupSchedule{}, astypes.ScheduledUpdateGroupAction{}, ""},
		{GroupPolicy{}, astypes.ScalingPolicy{}, ""},
		{InstanceRequirements{}, ec2types.InstanceRequirements{}, ""},
		{Image{}, ec2types.Image{}, ""},
		{ScalableTarget{}, scalingtypes.ScalableTarget{}, "policies scheduledActions tags"},
		{ScalingPolicy{}, scalingtypes.ScalingPolicy{}, `targetTrackingScalingPolicyConfiguration.customizedMetricSpecification.metrics.period
			targetTrackingScalingPolicyConfiguration.customizedMetricSpecification.metrics.metricStat.period`},
		{TargetSchedule{}, scalingtypes.ScheduledAction{}, ""},
		{Alarm{}, cwtypes.MetricAlarm{}, ""},
		{Stack{}, cfntypes.Stack{}, "resources template -"},
		{Resource{}, cfntypes.StackResourceSummary{}, ""},
		{Export{}, cfntypes.Export{}, "importedBy"},
	} {
		assert.ElementsMatch(t, strings.Fields(c.own), unmatched(reflect.TypeOf(c.ours), reflect.TypeOf(c.theirs), ""), "%T", c.ours)
	}
}

func unmatched(ours, theirs reflect.Type, path string) (names []string) {
	switch {
	case ours.Kind() == reflect.Pointer:
		return unmatched(ours.Elem(), theirs, path)
	case theirs.Kind() == reflect.Pointer:
		return unmatched(ours, theirs.Elem(), path)
	case ours.Kind() != theirs.Kind():
		return []string{path + " is a " + theirs.String()}
	case ours.Kind() == reflect.Slice:
		return unmatched(ours.Elem(), theirs.Elem(), path)
	case ours.Kind() != reflect.Struct || ours == theirs:
		return nil
	}
	for _, field := range reflect.VisibleFields(ours) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if other, found := theirs.FieldByNameFunc(func(other string) bool { return strings.EqualFold(name, other) }); found {
			names = append(names, unmatched(field.Type, other.Type, path+name+".")...)
		} else if !field.Anonymous && name != "propagateAtLaunch" {
			names = append(names, path+name)
		}
	}
	return names
}
