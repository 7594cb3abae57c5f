package wire_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/wire"
)

const awkward = "a <b> & \"c\" = d+e%20\r\n\té 😀"

// server answers an SDK client's requests with whatever reply makes of them.
type server struct {
	reply func(*wire.Request) (wire.Response, error)
}

func (s *server) Do(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	req, err := wire.Parse(r, body)
	if err != nil {
		return nil, err
	}
	response, err := s.reply(req)
	return &http.Response{StatusCode: response.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(response.Body))}, err
}

func (s *server) config() aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:1"), HTTPClient: s,
		Credentials: aws.AnonymousCredentials{}, RetryMaxAttempts: 1,
	}
}

// fill sets every field, with lists of the given length.
func fill(v reflect.Value, length, depth int) {
	switch kind := v.Kind(); {
	case !v.CanSet() || depth > 12:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 3, 4, 5, 6, 7, 250e6, time.UTC)))
	case v.Type() == reflect.TypeFor[dynamotypes.AttributeValue]():
		v.Set(reflect.ValueOf(everyAttributeValue()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), length, depth)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), length, depth+1)
		}
	case kind == reflect.Slice && v.Type().Elem() == reflect.TypeFor[dynamotypes.AttributeValue](),
		kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Interface:
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fill(v.Index(i), min(length, 2), depth+1)
		}
	case kind == reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		fill(entry, length, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("a key"), entry)
	case kind == reflect.String:
		v.SetString(awkward)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(-7)
	case v.CanFloat():
		v.SetFloat(0.5)
	}
}

// scribble empties, in place, everything that v refers to.
func scribble(v reflect.Value) {
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		scribble(v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				scribble(v.Field(i))
			}
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case kind == reflect.Map:
		for _, key := range v.MapKeys() {
			scribble(v.MapIndex(key))
		}
		v.Clear()
	}
	if v.CanSet() {
		v.SetZero()
	}
}

func everyAttributeValue() dynamotypes.AttributeValue {
	return &dynamotypes.AttributeValueMemberM{Value: map[string]dynamotypes.AttributeValue{
		"l": &dynamotypes.AttributeValueMemberL{Value: []dynamotypes.AttributeValue{
			&dynamotypes.AttributeValueMemberS{Value: awkward}, &dynamotypes.AttributeValueMemberN{Value: "1.5"},
			&dynamotypes.AttributeValueMemberB{Value: []byte{0, 255}}, &dynamotypes.AttributeValueMemberBOOL{},
			&dynamotypes.AttributeValueMemberNULL{Value: true}, &dynamotypes.AttributeValueMemberSS{Value: []string{"a"}},
			&dynamotypes.AttributeValueMemberNS{Value: []string{"1"}}, &dynamotypes.AttributeValueMemberBS{Value: [][]byte{{1}}},
		}},
	}}
}

// roundTrip checks that a full input and a full output survive the trip between the real client and this package,
// and that a copy of the output shares nothing with it.
func roundTrip[In, Out, Options any](t *testing.T, s *server, action string, length int,
	call func(context.Context, *In, ...func(*Options)) (*Out, error),
) {
	t.Helper()
	var sent, received In
	var reply Out
	fill(reflect.ValueOf(&sent).Elem(), length, 0)
	fill(reflect.ValueOf(&reply).Elem(), length, 0)
	s.reply = func(req *wire.Request) (wire.Response, error) {
		assert.Equal(t, action, req.Service+":"+req.Operation)
		require.NoError(t, req.Decode(&received), action)
		return req.Reply(&reply, "id")
	}

	out, err := call(t.Context(), &sent)

	require.NoError(t, err, action)
	reflect.ValueOf(out).Elem().FieldByName("ResultMetadata").SetZero()
	assert.Equal(t, sent, received, action)
	copied := wire.Copy(out) // This also puts in UTC the times that the SDK decodes from CBOR as local.
	scribble(reflect.ValueOf(out))
	assert.Equal(t, &reply, copied, action)
}

func TestEveryFieldSurvivesTheWireAndEmptyListsStayEmpty(t *testing.T) {
	s := &server{}
	cfg := s.config()
	for _, length := range []int{0, 11} {
		roundTrip(t, s, "ecs:UpdateService", length, ecs.NewFromConfig(cfg).UpdateService)
		roundTrip(t, s, "ecs:DescribeTasks", length, ecs.NewFromConfig(cfg).DescribeTasks)
		roundTrip(t, s, "application-autoscaling:PutScheduledAction", length, aas.NewFromConfig(cfg).PutScheduledAction)
		roundTrip(t, s, "application-autoscaling:RegisterScalableTarget", length, aas.NewFromConfig(cfg).RegisterScalableTarget)
		roundTrip(t, s, "codedeploy:CreateDeployment", length, codedeploy.NewFromConfig(cfg).CreateDeployment)
		roundTrip(t, s, "dynamodb:Query", length, dynamodb.NewFromConfig(cfg).Query)
		roundTrip(t, s, "cloudwatch:PutMetricAlarm", length, cloudwatch.NewFromConfig(cfg).PutMetricAlarm)
		roundTrip(t, s, "cloudwatch:DescribeAlarmHistory", length, cloudwatch.NewFromConfig(cfg).DescribeAlarmHistory)
		roundTrip(t, s, "cloudwatch:DescribeAlarms", length, cloudwatch.NewFromConfig(cfg).DescribeAlarms)
		roundTrip(t, s, "cloudwatch:DeleteAlarms", length, cloudwatch.NewFromConfig(cfg).DeleteAlarms)
		roundTrip(t, s, "autoscaling:CreateAutoScalingGroup", length, autoscaling.NewFromConfig(cfg).CreateAutoScalingGroup)
		roundTrip(t, s, "autoscaling:DescribeAutoScalingGroups", length, autoscaling.NewFromConfig(cfg).DescribeAutoScalingGroups)
		roundTrip(t, s, "autoscaling:PutScheduledUpdateGroupAction", length, autoscaling.NewFromConfig(cfg).PutScheduledUpdateGroupAction)
		roundTrip(t, s, "sts:AssumeRole", length, sts.NewFromConfig(cfg).AssumeRole)
	}
	// EC2's protocol cannot say "empty list" in a request.
	roundTrip(t, s, "ec2:DescribeInstances", 11, ec2.NewFromConfig(cfg).DescribeInstances)
	roundTrip(t, s, "ec2:CreateLaunchTemplate", 11, ec2.NewFromConfig(cfg).CreateLaunchTemplate)
}

func TestAbsentListsStayNil(t *testing.T) {
	var received ecs.UpdateServiceInput
	s := &server{func(req *wire.Request) (wire.Response, error) {
		require.NoError(t, req.Decode(&received))
		return req.Reply(&ecs.UpdateServiceOutput{}, "id")
	}}
	sent := ecs.UpdateServiceInput{Service: aws.String(""), DesiredCount: aws.Int32(0), PlacementStrategy: []ecstypes.PlacementStrategy{}}

	_, err := ecs.NewFromConfig(s.config()).UpdateService(t.Context(), &sent)

	require.NoError(t, err)
	assert.Equal(t, sent, received)
}

func TestErrorsArriveWithTheirTypeMessageAndStatus(t *testing.T) {
	s := &server{}
	cfg, ctx := s.config(), t.Context()
	viaECS := func() (any, error) { return ecs.NewFromConfig(cfg).ListTasks(ctx, nil) }
	viaAutoScaling := func() (any, error) { return autoscaling.NewFromConfig(cfg).DescribeTags(ctx, nil) }
	for _, c := range []struct {
		code   string
		status int
		want   error
		call   func() (any, error)
	}{
		{"ClusterNotFoundException", 400, &ecstypes.ClusterNotFoundException{}, viaECS},
		{"ServerException", 500, &ecstypes.ServerException{}, viaECS},
		{"ThrottlingException", 400, nil, viaECS},
		{"ResourceContention", 500, &astypes.ResourceContentionFault{}, viaAutoScaling},
		{"ValidationError", 400, &smithy.GenericAPIError{}, viaAutoScaling},
		{"UnauthorizedOperation", 403, &smithy.GenericAPIError{}, func() (any, error) { return ec2.NewFromConfig(cfg).DescribeInstances(ctx, nil) }},
		{"ResourceNotFound", 404, &cwtypes.ResourceNotFound{}, func() (any, error) { return cloudwatch.NewFromConfig(cfg).DescribeAlarms(ctx, nil) }},
		{"InternalServerError", 500, &dynamotypes.InternalServerError{}, func() (any, error) { return dynamodb.NewFromConfig(cfg).ListTables(ctx, nil) }},
		{"ValidationException", 400, &aastypes.ValidationException{}, func() (any, error) {
			return aas.NewFromConfig(cfg).DescribeScalableTargets(ctx, &aas.DescribeScalableTargetsInput{ServiceNamespace: "ecs"})
		}},
	} {
		s.reply = func(req *wire.Request) (wire.Response, error) { return req.Fail(c.code, awkward, "id"), nil }
		_, err := c.call()

		var api smithy.APIError
		var response *smithyhttp.ResponseError
		require.ErrorAs(t, err, &api, c.code)
		require.ErrorAs(t, err, &response, c.code)
		assert.Equal(t, []any{c.code, awkward, c.status}, []any{api.ErrorCode(), api.ErrorMessage(), response.HTTPStatusCode()})
		if c.want != nil {
			assert.ErrorAs(t, err, reflect.New(reflect.TypeOf(c.want)).Interface())
		}
	}
}

func TestMalformedRequestsAreRefusedWithTheCause(t *testing.T) {
	const target, query = "AmazonEC2ContainerServiceV20141113.UpdateService", "Action=CreateAutoScalingGroup&Version=2011-01-01&"
	for body, want := range map[string]string{
		`{"service": `:                          "malformed request body",
		`[]`:                                    "the request is not a valid structure",
		`{"colour": "red"}`:                     "unknown parameter colour",
		`{"desiredCount": "2"}`:                 "desiredCount is not a valid int32",
		`{"desiredCount": 4294967296}`:          "desiredCount is not a valid int32",
		`{"service": 2}`:                        "service is not a valid string",
		`{"placementStrategy": {}}`:             "placementStrategy is not a valid list",
		query + "MinSize=two":                   "MinSize is not a valid int32",
		query + "CapacityRebalance=yes":         "CapacityRebalance is not a valid bool",
		query + "Tags.member.2.Key=a":           "Tags is not a valid list",
		query + "Tags=&Tags.member.1.Key=a":     "is both a value and a structure",
		query + "LaunchTemplate.Colour=red":     "unknown parameter Colour",
		query + "LaunchTemplate=not-a-template": "LaunchTemplate is not a valid structure",
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
		var input any = &autoscaling.CreateAutoScalingGroupInput{}
		if !strings.HasPrefix(body, query) {
			r.Header.Set("X-Amz-Target", target)
			input = &ecs.UpdateServiceInput{}
		}
		req, err := wire.Parse(r, []byte(body))
		require.NoError(t, err, body)
		assert.ErrorContains(t, req.Decode(input), want, body)
	}
}
